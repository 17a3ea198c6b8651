#include "gce/health.hpp"

#include "base/text.hpp"

#include <algorithm>

namespace slices::gce {
namespace {

using enum CloudSlice::Phase;

bool is_halted(std::string_view status) {
    return !status.empty() && status != "PENDING" && status != "PROVISIONING" &&
           status != "STAGING" && status != "RUNNING";
}

Group::Statuses tally(const std::vector<Vm>& vms) {
    Group::Statuses statuses;
    for (const auto& vm : vms) {
        if (vm.status == "RUNNING") {
            ++statuses.running;
        } else if (is_halted(vm.status)) {
            ++statuses.halted;
        } else if (vm.status == "PENDING") {
            ++statuses.pending;
        } else if (!vm.status.empty()) {
            ++statuses.starting;
        }
    }
    return statuses;
}

/// For a group that has been given its VMs, none of which has a machine yet.
Verdict while_queued(const CloudSlice& slice, const Group& group, const std::vector<Vm>* vms) {
    std::optional<Error> error = group.progress_error;
    for (std::size_t i = 0; !error && vms != nullptr && i < vms->size(); ++i) {
        error = (*vms)[i].last_error;
    }
    if (error) {
        const bool may_pass = error->kind == ErrorKind::stockout ||
                              error->kind == ErrorKind::quota ||
                              error->kind == ErrorKind::transient;
        return {may_pass ? waiting : refused, error};
    }
    if (slice.capacity == Capacity::flex_start && group.statuses && group.statuses->pending > 0) {
        return {waiting, Error{ErrorKind::stockout, "queued for flex-start capacity"}};
    }
    return {booting};
}

/// What became of a VM that is not running, and how likely it is to have been the first to go.
std::pair<int, std::string> fate(const Vm* vm, Capacity capacity) {
    const std::string_view or_preempted = capacity == Capacity::spot ? "preempted or " : "";
    if (vm == nullptr || vm->status.empty() || vm->action == "DELETING") {
        return {3, "was deleted"};
    }
    if (vm->status == "REPAIRING") {
        return {1, "is in repair after a host fault or maintenance"};
    }
    if (vm->status == "TERMINATED" || vm->status == "STOPPING" || vm->status == "STOPPED") {
        return {2, fmt::format("was {}stopped ({})", or_preempted, vm->status)};
    }
    return {0, "is " + vm->status};
}

/// Empty if all VMs are running.
std::string culprit(const CloudSlice& slice, const std::vector<Vm>& vms) {
    std::map<std::string_view, const Vm*> by_name;
    for (const auto& vm : vms) {
        by_name[vm.name] = &vm;
    }
    std::string text;
    int highest = -1;
    std::size_t down = 0;
    for (const auto& host : slice.hosts) {
        const Vm* vm = by_name[host];
        if (vm != nullptr && vm->status == "RUNNING" && vm->action != "DELETING") {
            continue;
        }
        ++down;
        if (const auto [rank, what] = fate(vm, slice.capacity); rank > highest) {
            highest = rank;
            text = fmt::format("VM {} {}", host, what);
        }
    }
    return down > 1 ? fmt::format("{}, with {} down", text, counted(down - 1, "other VM")) : text;
}

} // namespace

std::optional<Verdict> judge(const CloudSlice& slice, bool was_filled, const Group& group,
                             const std::vector<Vm>* vms) {
    const auto hosts = static_cast<std::int64_t>(slice.hosts.size());
    const bool was_active = slice.phase == active;
    const auto lost = [&] { return Verdict{broken, cause_of_loss(slice, group, vms)}; };

    if (group.state == "FAILED" || group.state == "REACTIVATING") {
        return lost();
    }
    if (group.state == "DEACTIVATING" || group.deleting > 0) {
        return was_filled ? lost() : Verdict{deleting};
    }
    if (group.size != hosts) {
        return was_filled || group.size > 0 ? lost() : Verdict{unfinished};
    }

    const bool formed = !group.linked || group.state == "ACTIVE";
    if (!group.statuses && vms == nullptr && formed) {
        // A slice that we have seen whole leaves ACTIVE when it loses a VM.
        return was_active && group.linked ? std::optional(Verdict{active}) : std::nullopt;
    }
    const auto now = group.statuses.value_or(vms != nullptr ? tally(*vms) : Group::Statuses());
    if (formed && now.running == hosts) {
        return Verdict{active};
    }
    // A slice may also have broken while we were not there to see it active. A VM that an ordinary
    // group is still creating stops after each stockout, which is no loss.
    const bool given_up = group.left_alone == hosts && now.starting + now.pending == 0;
    if (was_active || (formed && (given_up || (group.linked && now.halted > 0)))) {
        return lost();
    }
    if (now.running + now.starting > 0) {
        return Verdict{booting};
    }
    if (!group.linked && vms == nullptr) {
        return std::nullopt; // An ordinary group records a stockout on the VM alone.
    }
    return while_queued(slice, group, vms);
}

Error cause_of_loss(const CloudSlice& slice, const Group& group, const std::vector<Vm>* vms) {
    std::vector<std::string> parts;
    if (vms != nullptr) {
        if (std::string vm = culprit(slice, *vms); !vm.empty()) {
            parts.push_back(std::move(vm));
        } else {
            parts.emplace_back("every VM is running");
        }
    } else if (group.statuses) {
        parts.push_back(fmt::format("{} of {} running", group.statuses->running,
                                    counted(slice.hosts.size(), "VM")));
    }
    if (!group.state.empty() && group.state != "ACTIVE") {
        parts.push_back("the slice is " + group.state);
    }
    if (group.state_error) {
        parts.push_back(group.state_error->message);
    }
    return {ErrorKind::transient, parts.empty() ? "the slice is not whole" : join(parts, "; ")};
}

} // namespace slices::gce
