#include "gce/batches/flex_batch.hpp"

#include "gce/errors.hpp"
#include "gce/groups/health.hpp"
#include "gce/properties.hpp"

#include <algorithm>

namespace slices::gce {

using namespace std::chrono_literals;

FlexBatch::FlexBatch(Services& services, const CloudSlice& batch, const Result<std::string>& mark,
                     std::vector<std::string> prerequisites, std::optional<Seconds> lease)
    : GroupHolding(services, batch, mark, std::move(prerequisites)), lease_(lease),
      requests_(fmt::format("{}/{}/resizeRequests", groups, escaped(path_.name))) {
    for (const auto& host : batch.hosts) {
        members_[batch_member(batch.id, host)].state = member_of(batch, host);
    }
}

std::vector<std::string> FlexBatch::ids() const {
    std::vector<std::string> all;
    all.reserve(members_.size());
    for (const auto& [id, member] : members_) {
        all.push_back(id);
    }
    return all;
}

const CloudSlice* FlexBatch::slice(const std::string& id) const {
    const Member& member = members_.at(id);
    return gone_ || member.gone ? nullptr : &member.state;
}

bool FlexBatch::is_wanted(const std::string& id) const {
    return !unwanted_ && !members_.at(id).unwanted;
}

void FlexBatch::announce() {
    const Diagnosis of_all{state_.phase, state_.problem, state_.quota_allows};
    for (auto& [id, member] : members_) {
        if (!paired_ || unwanted_) {
            of_all.apply_to(member.state);
        }
        services_.changed(id);
    }
}

void FlexBatch::take_windows() {
    for (auto& [id, member] : members_) {
        const auto opens = services_.survey.window_of(state_.zone, member.vm, 0);
        if (std::exchange(member.state.maintenance, opens) != opens) {
            services_.changed(id);
        }
    }
}

void FlexBatch::remove(const std::string& id) {
    Member& member = members_.at(id);
    if (unwanted_ || std::exchange(member.unwanted, true)) {
        return;
    }
    const bool is_last = std::ranges::all_of(
        members_, [](const auto& entry) { return entry.second.unwanted || entry.second.gone; });
    if (is_last) {
        withdraw();
    } else if (!paired_) {
        state_.problem = {ErrorKind::transient,
                          "its batch was withdrawn with " + member.state.hosts[0]};
        withdraw();
    } else {
        Diagnosis{Phase::deleting, member.state.problem}.apply_to(member.state);
        services_.changed(id);
        loop_.spawn(delete_member(shared_from_this(), member));
    }
}

Task<> FlexBatch::delete_member(Self /*self*/, Member& member) {
    const Path vm{path_.scope, instances, member.vm};
    const Change change{
        .target = path_,
        .body = Json::object(
            {{"instances", Json::array({vm.text()})}, {"skipInstancesOnValidationError", true}}),
        .seen = [&] { return member.gone || unwanted_ || gone_; },
        .accepted = [this] { look_soon(); },
        .first_poll = late_first_poll,
    };
    ++news_;
    look_soon();
    // The call's operation ends before the VM does, and a second call does no harm.
    for (Backoff backoff(loop_, 20s, 2min); !change.seen();) {
        const auto removed = co_await api_.invoke(change, "deleteInstances");
        if (!removed) {
            loop_.notice(fmt::format("deleting slice {} will be tried again: {}", member.state.id,
                                     removed.error().message));
        }
        co_await loop_.until(change.seen, backoff.next());
    }
}

Path FlexBatch::request_path() const {
    return {path_.scope, requests_, path_.name};
}

/// An adopted batch does not know its lease, and leaves it to the template, which has the same.
Task<Result<>> FlexBatch::fill(std::vector<Quota>& quotas) {
    Json body = Json::object(
        {{"name", path_.name}, {"description", mark_}, {"resizeBy", state_.hosts.size()}});
    if (lease_) {
        body.set("requestedRunDuration", duration_body(*lease_));
    }
    Change change = insertion(std::move(body));
    change.target = request_path();
    // Deleting the group takes the request with it.
    change.seen = [this] { return was_filled_ || unwanted_; };
    change.accepted = [this] { look_soon(); };
    change.quotas = &quotas;
    const auto filled =
        co_await api_.insert(change, [this](const std::string& mark) { return bears(mark); });
    may_lag_until_ = Time();
    co_return filled;
}

void FlexBatch::assess() {
    if (sighting_.size != listed_.size || sighting_.statuses != listed_.statuses) {
        ++news_;
    }
    listed_ = sighting_;
    if (!ordering_ && !is_up_to_date() && !std::exchange(following_, true)) {
        loop_.spawn(follow(shared_from_this()));
    }
}

/// Whether the group's own listing bears out what we know of its VMs.
bool FlexBatch::is_up_to_date() const {
    if (unwanted_ || gone_ || ordering_ || state_.phase == Phase::unfinished ||
        state_.phase == Phase::refused || state_.phase == Phase::broken) {
        return true;
    }
    std::int64_t running = 0;
    for (const auto& [id, member] : members_) {
        if (!member.gone && (member.state.phase != Phase::broken || member.state.shutting_down) &&
            member.state.phase != Phase::active) {
            return false;
        }
        running += member.status == "RUNNING" ? 1 : 0;
    }
    return listed_.statuses && listed_.statuses->running == running;
}

Task<> FlexBatch::follow(Self /*self*/) {
    for (Backoff backoff(loop_, 100ms, 20s); !is_up_to_date();) {
        const std::uint64_t news = news_;
        Result<> looked;
        if (!granted_) {
            looked = co_await look_at_request();
        }
        if (granted_) {
            looked = co_await look_at_vms();
        }
        if (!looked) {
            loop_.notice(fmt::format("batch {}: {}", state_.id, looked.error().message));
        }
        // A group that does not count its VMs shows their loss nowhere else.
        const Time latest = looked && granted_ && !listed_.statuses ? loop_.now() + 3s : never;
        if (!is_up_to_date()) {
            co_await loop_.until([&] { return news_ != news || unwanted_ || gone_; },
                                 std::min(backoff.next(), latest));
        }
        if (news_ != news) {
            backoff.reset();
        }
    }
    following_ = false;
}

Task<Result<>> FlexBatch::look_at_request() {
    const Path path = request_path();
    const auto request = co_await api_.get(path, "state,status");
    if (is_up_to_date()) {
        co_return Result<>();
    }
    if (failed_as(request, ErrorKind::not_found)) {
        // A request that is over may have been deleted by hand.
        granted_ = listed_.size > 0;
        if (!granted_) {
            show({Phase::unfinished});
        }
        co_return Result<>();
    }
    if (!request) {
        co_return pass_on(request);
    }
    const std::string state = (*request)["state"].text();
    const bool has_failed = state == "FAILED" || state == "CANCELLED";
    const Json status = (*request)["status"];
    const Json details = (has_failed ? status : status["lastAttempt"])["error"];
    const auto error = coded_error(details["errors"]);
    const auto quota_allows =
        error ? orders_allowed(state_, quotas_in(details), *error) : std::nullopt;
    granted_ = state == "SUCCEEDED";
    if (has_failed) {
        show({Phase::refused,
              error.value_or(Error{ErrorKind::transient, "its resize request is " + state}),
              quota_allows});
    } else if (!granted_) {
        const auto now = listed_.statuses.value_or(Group::Statuses());
        const Error queued{ErrorKind::stockout, "queued for flex-start capacity"};
        show(state == "CREATING" || now.starting + now.running > 0
                 ? Diagnosis{Phase::booting}
                 : Diagnosis{Phase::waiting, error.value_or(queued), quota_allows});
    }
    co_return Result<>();
}

Task<Result<>> FlexBatch::look_at_vms() {
    auto vms = co_await api_.list_vms(path_);
    if (!vms || unwanted_) {
        co_return vms.map([](const auto&) {});
    }
    Result<> outcome;
    if (!paired_) {
        std::ranges::sort(*vms, {}, &Vm::name);
        outcome = co_await pair_up(*vms);
    }
    if (paired_ && !unwanted_) {
        judge_members(*vms);
    }
    co_return outcome;
}

Task<Result<>> FlexBatch::pair_up(const std::vector<Vm>& vms) {
    const auto is_told = [this](const Vm& vm) {
        return std::ranges::any_of(members_,
                                   [&](const auto& entry) { return entry.second.vm == vm.name; });
    };
    const auto is_leaving = [](const Vm& vm) {
        return vm.action == "DELETING" || (vm.action == "NONE" && vm.status.empty());
    };
    const bool is_whole =
        vms.size() == state_.hosts.size() && std::ranges::none_of(vms, is_leaving);
    Result<> outcome;
    std::vector<Task<>> tasks;
    for (std::size_t i = 0; i < vms.size(); ++i) {
        if (!is_told(vms[i]) && !vms[i].status.empty()) {
            tasks.push_back(pair(vms[i].name, is_whole ? state_.hosts[i] : "", outcome));
        }
    }
    co_await together(loop_, std::move(tasks));
    if (!outcome || unwanted_) {
        co_return outcome;
    }
    paired_ = std::ranges::any_of(vms, is_told) &&
              std::ranges::all_of(vms, [&](const Vm& vm) { return is_told(vm) || is_leaving(vm); });
    if (paired_) {
        // Hosts that are left over were removed by the process before us.
        for (auto& [id, member] : members_) {
            member.gone = member.vm.empty();
        }
        state_.phase = Phase::active;
        judged_ = true;
        announce();
        take_windows();
    } else if (is_whole) {
        show({Phase::booting});
    } else {
        show({Phase::broken, Error{ErrorKind::transient, "VMs of its batch have been deleted"}});
    }
    co_return outcome;
}

Task<> FlexBatch::pair(std::string vm, std::string host_if_untold, Result<>& outcome) {
    const Path path{path_.scope, instances, vm};
    const auto found = co_await api_.get(path, "metadata,networkInterfaces/networkIP");
    if (!found) {
        outcome = pass_on(found);
        co_return;
    }
    const Json metadata = (*found)["metadata"];
    const auto interfaces = (*found)["networkInterfaces"].elements();
    const std::string address = interfaces.empty() ? "" : interfaces[0]["networkIP"].text();
    Json name;
    for (const auto& item : metadata["items"].elements()) {
        name = item["key"].text() == node_name_key ? item : name;
    }
    std::string host = name["value"].text();
    if (address.empty()) {
        co_return;
    }
    if (std::ranges::find(state_.hosts, host) == state_.hosts.end()) {
        if (host_if_untold.empty()) {
            co_return;
        }
        host = host_if_untold;
        name.set("value", host);
        // The fingerprint in it makes the call fail if anything has changed since.
        const Change change{.target = path,
                            .body = metadata,
                            .seen = [this] { return unwanted_; },
                            .first_poll = 500ms};
        if (const auto told = co_await api_.invoke(change, "setMetadata"); !told) {
            outcome = told;
            co_return;
        }
    }
    Member& member = members_.at(batch_member(state_.id, host));
    member.vm = vm;
    member.state.addresses = {address};
}

void FlexBatch::judge_members(const std::vector<Vm>& vms) {
    for (auto& [id, member] : members_) {
        const auto vm = std::ranges::find(vms, member.vm, &Vm::name);
        member.status = vm == vms.end() ? "" : vm->status;
        if (member.gone) {
            continue;
        }
        member.gone = member.unwanted && vm == vms.end();
        if (member.gone ||
            (!member.unwanted && judge_vm(member.state, member.status).apply_to(member.state))) {
            services_.changed(id);
        }
    }
}

} // namespace slices::gce
