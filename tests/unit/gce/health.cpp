#include "rig.hpp"

using namespace rig;
using namespace unit;

namespace {

Group group_in(std::string_view state, std::string_view counts, std::string_view check = "{}") {
    return read_group(json(fmt::format(
        R"({{"targetSize":4,"novel":[1],"resourcePolicies":{{"workloadPolicy":"p"}},"status":{{
            "appliedAcceleratorTopologies":[{{"state":"{}"}}],"currentInstanceStatuses":{{{}}},
            "bulkInstanceOperation":{{"lastProgressCheck":{}}}}}}})",
        state, counts, check)));
}

CloudSlice slice_in(Phase phase, Capacity capacity = Capacity::on_demand) {
    return {.hosts = order().hosts, .capacity = capacity, .phase = phase};
}

} // namespace

TEST(less_than_whole_is_booting_at_first_and_broken_later) {
    const std::tuple<const char*, const char*, Phase, Phase> cases[] = {
        {"ACTIVE", R"("running":4)", Phase::active, Phase::active},
        {"ACTIVATING", R"("running":4)", Phase::booting, Phase::broken},
        {"NOVEL", R"("running":4)", Phase::booting, Phase::broken},
        {"ACTIVE", R"("running":3,"staging":1)", Phase::booting, Phase::broken},
        {"ACTIVE", R"("running":3,"novel":1)", Phase::booting, Phase::broken},
        {"ACTIVE", R"("running":3,"terminated":1)", Phase::broken, Phase::broken},
        {"FAILED", R"("running":4)", Phase::broken, Phase::broken},
        {"REACTIVATING", R"("running":4)", Phase::broken, Phase::broken},
        {"DEACTIVATING", R"("running":4)", Phase::broken, Phase::broken},
    };
    for (const auto& [state, counts, at_first, later] : cases) {
        const Group group = group_in(state, counts);
        const std::string what = fmt::format("{} {}", state, counts);
        check(judge(slice_in(Phase::booting), true, group)->phase == at_first, what);
        check(judge(slice_in(Phase::active), true, group)->phase == later, what);
    }
}

TEST(an_empty_group_is_unfinished_unless_it_has_had_vms) {
    Group group = group_in("INCOMPLETE", "");
    group.size = 0;
    check(judge(slice_in(Phase::booting), false, group)->phase == Phase::unfinished);
    check(judge(slice_in(Phase::booting), true, group)->phase == Phase::broken);
}

TEST(a_stockout_is_read_in_both_forms_and_forgotten_once_vms_start) {
    const std::string errors = R"({"errors":[{"code":"ZONE_RESOURCE_POOL_EXHAUSTED"}]})";
    const CloudSlice slice = slice_in(Phase::booting);
    for (const std::string& form : {errors, R"({"error":)" + errors + "}"}) {
        const auto verdict = judge(slice, true, group_in("ACTIVATING", R"("pending":4)", form));
        check(verdict->phase == Phase::waiting && verdict->problem->kind == ErrorKind::stockout);
        check(!judge(slice, true, group_in("ACTIVATING", R"("staging":4)", form))->problem);
    }
}

TEST(pending_vms_mean_waiting_only_for_flex_start) {
    const Group group = group_in("ACTIVATING", R"("pending":4)");
    check(judge(slice_in(Phase::booting), true, group)->phase == Phase::booting);
    check(judge(slice_in(Phase::booting, Capacity::flex_start), true, group)->phase ==
          Phase::waiting);
}

TEST(the_vm_that_went_first_is_named) {
    const auto vms = read_vms(json(R"({"managedInstances":[
        {"name":"lab-set-0","instanceStatus":"NOVEL"},
        {"instance":"https://elsewhere.invalid/instances/lab-set-1","instanceStatus":"RUNNING"},
        {"name":"lab-set-3","instanceStatus":"REPAIRING"}]})"));
    check_equal(cause_of_loss(slice_in(Phase::active), group_in("FAILED", ""), &vms).message,
                "VM lab-set-2 was deleted, with 2 other VMs down; the slice is FAILED");
}
