#include "gce/backends/diagnose.hpp"

#include "base/text.hpp"

#include <algorithm>
#include <utility>

namespace slices::gce {
namespace {

using enum CloudSlice::Phase;

bool is_halted(std::string_view status) {
    return !status.empty() && status != "PENDING" && status != "PROVISIONING" &&
           status != "STAGING" && status != "RUNNING";
}

Group::Statuses count_statuses(const std::vector<Vm>& vms) {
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
Diagnosis while_queued(const CloudSlice& slice, const Group& group, const std::vector<Vm>* vms) {
    std::optional<Error> error = group.progress_error;
    const std::vector<Quota>* quotas = &group.quotas;
    for (std::size_t i = 0; !error && vms != nullptr && i < vms->size(); ++i) {
        error = (*vms)[i].last_error;
        quotas = &(*vms)[i].quotas;
    }
    if (error) {
        const bool may_pass = error->kind == ErrorKind::stockout ||
                              error->kind == ErrorKind::quota ||
                              error->kind == ErrorKind::transient;
        return {may_pass ? waiting : refused, error, orders_allowed(slice, *quotas, *error)};
    }
    // An ordinary group need not have a VM to show while it is in the queue.
    const bool is_queued = !group.linked || (group.statuses && group.statuses->pending > 0);
    if (slice.capacity == Capacity::flex_start && is_queued) {
        return {waiting, queued_for_flex_start()};
    }
    return {booting};
}

bool is_stopping(std::string_view status) {
    return status == "STOPPING" || status == "PENDING_STOP";
}

/// The state of a VM that is not running. A VM of lower rank is likelier to have failed first.
struct VmState {
    int rank = 0;
    std::string what;
    bool is_past = false;

    auto operator<=>(const VmState&) const = default;

    [[nodiscard]] std::string of(const std::vector<std::string>& hosts) const {
        constexpr std::size_t most_named = 3;
        if (hosts.size() == 1) {
            return fmt::format("VM {} {} {}", hosts[0], is_past ? "was" : "is", what);
        }
        return fmt::format("{} {} {}",
                           hosts.size() > most_named ? counted(hosts.size(), "VM")
                                                     : "VMs " + join(hosts, ", "),
                           is_past ? "were" : "are", what);
    }
};

VmState vm_state(const std::string& status, Capacity capacity) {
    const std::string or_preempted = capacity == Capacity::spot ? "preempted or " : "";
    if (status.empty()) {
        return {0, or_preempted + "deleted", true};
    }
    if (status == "TERMINATED" || status == "STOPPED") {
        return {1, fmt::format("{}stopped ({})", or_preempted, status), true};
    }
    if (status == "REPAIRING") {
        return {2, "in repair after a host fault or maintenance"};
    }
    if (is_stopping(status)) {
        return {3, fmt::format("being {}stopped or deleted", or_preempted)};
    }
    return {4, status};
}

/// Google stops a slice's other VMs after the first fails, so VMs in the same state are named
/// together and none is blamed.
std::vector<std::string> describe_lost_vms(const CloudSlice& slice, const std::vector<Vm>& vms) {
    std::map<std::string_view, std::string> statuses;
    for (const auto& vm : vms) {
        statuses[vm.name] = vm.action == "DELETING" ? "" : vm.status;
    }
    std::map<VmState, std::vector<std::string>> down;
    for (const auto& host : slice.hosts) {
        if (const std::string& status = statuses[host]; status != "RUNNING") {
            down[vm_state(status, slice.capacity)].push_back(host);
        }
    }
    if (down.empty()) {
        return {"every VM is running"};
    }
    std::vector<std::string> sentences;
    sentences.reserve(down.size());
    for (const auto& [shared, hosts] : down) {
        sentences.push_back(shared.of(hosts));
    }
    return sentences;
}

} // namespace

std::optional<Diagnosis> diagnose(const CloudSlice& slice, bool was_filled, const Group& group,
                                  const std::vector<Vm>* vms) {
    const auto hosts = static_cast<std::int64_t>(slice.hosts.size());
    const bool was_active = slice.phase == active;
    const auto lost = [&] {
        return Diagnosis{.phase = broken,
                         .problem = cause_of_loss(slice, group, vms),
                         .shutting_down = is_shutting_down(slice, group)};
    };

    if (group.state == "FAILED" || group.state == "REACTIVATING") {
        return lost();
    }
    if (group.state == "DEACTIVATING" || group.deleting > 0) {
        return was_filled ? lost() : Diagnosis{deleting};
    }
    if (group.size != hosts) {
        return was_filled || group.size > 0 ? lost() : Diagnosis{unfinished};
    }

    if (lacks_state(group)) {
        const bool is_short = group.statuses && group.statuses->running != hosts;
        return was_active && is_short ? std::optional(lost()) : std::nullopt;
    }

    const bool formed = !group.linked || group.state == "ACTIVE";
    if (!group.statuses && vms == nullptr && formed) {
        // A slice that we have seen whole leaves ACTIVE when it loses a VM.
        return was_active && group.linked ? std::optional(Diagnosis{active}) : std::nullopt;
    }
    const auto now =
        group.statuses.value_or(vms != nullptr ? count_statuses(*vms) : Group::Statuses());
    if (formed && now.running == hosts) {
        return Diagnosis{active};
    }
    // A slice may also have broken while we were not there to see it active. A VM that an ordinary
    // group is still creating stops after each stockout, which is no loss.
    const bool given_up = group.left_alone == hosts && now.starting + now.pending == 0;
    if (was_active || (formed && (given_up || (group.linked && now.halted > 0)))) {
        return lost();
    }
    if (now.running + now.starting > 0) {
        return Diagnosis::granted();
    }
    if (!group.linked && vms == nullptr) {
        return std::nullopt; // An ordinary group records a stockout on the VM alone.
    }
    return while_queued(slice, group, vms);
}

bool has_lost_its_processes(std::string_view status) {
    // A VM that is STOPPING may still run them, and one that is SUSPENDED may again.
    return status.empty() || status == "TERMINATED" || status == "STOPPED" || status == "REPAIRING";
}

bool note_halted(CloudSlice& slice, const std::vector<Vm>& vms) {
    std::set<std::string_view> running;
    for (const Vm& vm : vms) {
        if (!has_lost_its_processes(vm.status)) {
            running.insert(vm.name);
        }
    }
    const std::set<std::string> known(slice.halted.begin(), slice.halted.end());
    std::ranges::copy_if(slice.hosts, std::back_inserter(slice.halted), [&](const auto& host) {
        return !running.contains(host) && !known.contains(host);
    });
    return slice.halted.size() > known.size();
}

bool lacks_state(const Group& group) {
    return group.linked && group.state.empty();
}

Error queued_for_flex_start() {
    return {ErrorKind::stockout, "queued for flex-start capacity"};
}

bool is_shutting_down(const CloudSlice& slice, const Group& group) {
    const auto now = group.statuses.value_or(Group::Statuses());
    return now.stopping > 0 && std::cmp_equal(now.running + now.stopping, slice.hosts.size());
}

Diagnosis diagnose_vm(const CloudSlice& slice, const std::string& status) {
    if (slice.phase == broken && !slice.shutting_down) {
        return {broken, slice.problem}; // A VM that Google restarts has still lost its jobs.
    }
    if (slice.phase != broken && status == "RUNNING") {
        return {active};
    }
    if (slice.phase != broken && slice.phase != active && !status.empty() && !is_halted(status)) {
        return status == "PENDING" ? Diagnosis{booting} : Diagnosis::granted();
    }
    const Error cause{ErrorKind::transient, vm_state(status, slice.capacity).of(slice.hosts)};
    return {.phase = broken, .problem = cause, .shutting_down = is_stopping(status)};
}

Error cause_of_loss(const CloudSlice& slice, const Group& group, const std::vector<Vm>* vms) {
    std::vector<std::string> parts;
    if (group.state_error) {
        parts.push_back(group.state_error->message);
    }
    if (vms != nullptr) {
        parts.push_back(join(describe_lost_vms(slice, *vms), "; "));
    } else if (group.statuses) {
        parts.push_back(fmt::format("{} of {} running", group.statuses->running,
                                    counted(slice.hosts.size(), "VM")));
    }
    if (!group.state.empty() && group.state != "ACTIVE") {
        parts.push_back("the slice is " + group.state);
    }
    return {ErrorKind::transient, parts.empty() ? "the slice is not whole" : join(parts, "; ")};
}

} // namespace slices::gce
