#include "rig.hpp"

using namespace rig;
using namespace unit;

namespace {

Json properties_with(Capacity capacity, Seconds lease = 0s) {
    SliceOrder wanted = order();
    wanted.capacity = capacity;
    wanted.reservation = "mine";
    wanted.lease = lease;
    return prerequisites_of("lab", wanted)[0].body["properties"];
}

} // namespace

TEST(only_spot_turns_restarts_off_and_only_a_reservation_names_one) {
    for (const Capacity capacity :
         {Capacity::on_demand, Capacity::spot, Capacity::reservation, Capacity::flex_start}) {
        const Json properties = properties_with(capacity);
        check_equal(properties["scheduling"]["automaticRestart"].is_true(),
                    capacity != Capacity::spot);
        check_equal(properties["reservationAffinity"]["values"].compact(),
                    capacity == Capacity::reservation ? R"(["mine"])" : "null");
    }
}

TEST(a_lease_is_at_least_ten_minutes_and_a_week_if_unset) {
    for (const auto& [lease, sent] : {std::pair(60s, "600"), {7200s, "7200"}, {0s, "604800"}}) {
        const Json rules = properties_with(Capacity::flex_start, lease)["scheduling"];
        check_equal(rules["maxRunDuration"]["seconds"].text(), sent);
    }
}

TEST(other_capacity_is_deleted_after_its_lease_where_google_can_do_that) {
    const std::tuple<Capacity, Seconds, const char*, const char*> cases[] = {
        {Capacity::on_demand, 0s, "", ""},
        {Capacity::on_demand, 1s, "30", "DELETE"},
        {Capacity::on_demand, std::chrono::days(121), "", ""},
        {Capacity::spot, 0s, "", "STOP"},
        {Capacity::spot, std::chrono::days(8), "691200", "DELETE"},
        {Capacity::reservation, 1h, "", "DELETE"},
    };
    for (const auto& [capacity, lease, sent, action] : cases) {
        const Json rules = properties_with(capacity, lease)["scheduling"];
        check_equal(rules["maxRunDuration"]["seconds"].text(), sent);
        check_equal(rules["instanceTerminationAction"].text(), action);
    }
}

TEST(a_vm_that_reads_a_secret_or_a_bucket_gets_the_scope_for_it) {
    const auto account = [](const VmSettings& vm) {
        const Json body =
            login_vm("lab", {"lab-login-0", {}, "n2-standard-4", vm}, "us-east5-a").body;
        const auto accounts = body["serviceAccounts"].elements();
        return accounts.empty() ? "" : accounts[0]["email"].text();
    };
    check_equal(account({}), "");
    check_equal(account({.mounts = {{Mount::Kind::nfs, "server:/home", "/home"}}}), "");
    check_equal(account({.mounts = {{Mount::Kind::gcsfuse, "bucket", "/data"}}}), "default");
    check_equal(account({.munge_secret = "projects/p/secrets/s/versions/1"}), "default");
    check_equal(account({.service_account = "a@b.invalid"}), "a@b.invalid");
}

TEST(a_template_is_named_by_its_content_and_a_policy_by_its_topology) {
    const auto first = prerequisites_of("lab", order());
    SliceOrder other = order("b", "v5p=4x4x4");
    check_equal(prerequisites_of("lab", other)[0].path.text(), first[0].path.text());
    check(prerequisites_of("lab", other)[1].path.name != first[1].path.name);
    other.vm.disk_gb += 1;
    check(prerequisites_of("lab", other)[0].path.name != first[0].path.name);
}

TEST(one_host_gets_an_ordinary_group) {
    const auto mode = [](std::string_view layout) {
        const auto needed = prerequisites_of("lab", order("a", layout));
        return group_body("project", "name", "mark", needed)["targetSizePolicy"]["mode"].text();
    };
    check_equal(mode("v5p=2x2x2"), "BULK");
    check_equal(mode("v5p=2x2x1"), "");
}
