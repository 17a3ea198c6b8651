#include "gce/backends/flex_batch.hpp"

#include "gce/backends/diagnose.hpp"
#include "gce/http/errors.hpp"
#include "gce/requests/properties.hpp"

#include <algorithm>

namespace slices::gce {

using namespace std::chrono_literals;

FlexBatch::FlexBatch(BackendContext& context, const CloudSlice& batch,
                     const Result<std::string>& mark, std::vector<std::string> prerequisites,
                     std::optional<Seconds> lease)
    : InstanceGroup(context, batch, mark, std::move(prerequisites)), lease_(lease),
      requests_(fmt::format("{}/{}/resizeRequests", groups, url_encoded(path_.name))) {
    for (const auto& host : batch.hosts) {
        members_[batch_slice_id(batch.id, host)].state = member_of(batch, host);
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

void FlexBatch::notify_changed() {
    const Diagnosis of_all{state_.phase, state_.problem, state_.quota_allows};
    for (auto& [id, member] : members_) {
        if (!split_ || unwanted_) {
            of_all.apply_to(member.state);
        }
        context_.changed(id);
    }
}

void FlexBatch::update_maintenance() {
    for (auto& [id, member] : members_) {
        const auto opens = context_.scan.window_of(state_.zone, member.state.hosts[0], ordered_);
        if (std::exchange(member.state.maintenance, opens) != opens) {
            context_.changed(id);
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
        start_deletion();
    } else if (!split_) {
        state_.problem = {ErrorKind::transient,
                          "its batch was withdrawn with " + member.state.hosts[0]};
        start_deletion();
    } else {
        Diagnosis{Phase::deleting, member.state.problem}.apply_to(member.state);
        context_.changed(id);
        loop_.spawn(delete_member(shared_from_this(), member));
    }
}

Async<> FlexBatch::delete_member(Self /*self*/, Member& member) {
    const Path vm{path_.scope, instances, member.state.hosts[0]};
    const Mutation mutation{
        .target = path_,
        .body = Json::object(
            {{"instances", Json::array({vm.text()})}, {"skipInstancesOnValidationError", true}}),
        .seen = [&] { return member.gone || unwanted_ || gone_; },
        .accepted = [this] { poll_soon(); },
        .delayed = [&](const Error& why) { context_.failed_deletions.add(member.state.id, why); },
        .first_poll = late_first_poll,
    };
    ++changes_;
    poll_soon();
    // The call's operation ends before the VM does, and a second call does no harm.
    for (Backoff backoff(20s, 2min); !mutation.seen();) {
        const auto removed = co_await api_.invoke(mutation, "deleteInstances");
        if (!removed) {
            deletion_failed(member.state.id, removed.error());
        }
        co_await loop_.until(mutation.seen, loop_.next_try(backoff));
    }
    context_.failed_deletions.forget(member.state.id);
}

Path FlexBatch::request_path() const {
    return {path_.scope, requests_, path_.name};
}

/// An adopted batch does not know its lease, and leaves it to the template, which has the same.
Async<Result<>> FlexBatch::fill(Json& failure) {
    Json body = named_vms_body(state_.hosts);
    body.set("name", path_.name);
    body.set("description", mark_);
    if (lease_) {
        body.set("requestedRunDuration", duration_body(*lease_));
    }
    Mutation mutation = insertion(std::move(body));
    mutation.target = request_path();
    // Deleting the group takes the request with it.
    mutation.seen = [this] { return was_filled_ || unwanted_; };
    mutation.accepted = [this] { poll_soon(); };
    mutation.failure = &failure;
    const auto filled = co_await api_.insert(
        mutation, [this](const std::string& mark) { return has_this_mark(mark); });
    may_lag_until_ = Time();
    co_return filled;
}

void FlexBatch::update_phase() {
    if (last_read_.size != listed_.size || last_read_.statuses != listed_.statuses) {
        ++changes_;
    }
    listed_ = last_read_;
    if (!ordering_ && !is_up_to_date() && !std::exchange(polling_, true)) {
        loop_.spawn(poll_until_current(shared_from_this()));
    }
}

/// Whether the group's listing agrees with what we know of its VMs.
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

Async<> FlexBatch::poll_until_current(Self /*self*/) {
    ++context_.polled_batches;
    // A change in the group's listing ends the wait. The timer is for changes that it cannot show.
    for (Backoff backoff(2s, 20s); !is_up_to_date();) {
        const std::uint64_t changes = changes_;
        Result<> polled;
        if (!granted_) {
            polled = co_await poll_request();
        }
        if (granted_) {
            polled = co_await poll_vms();
        }
        if (!polled) {
            loop_.notice(fmt::format("batch {}: {}", state_.id, polled.error().message));
        }
        // If the listing has no VM counts, only this poll can show a lost VM.
        const Time latest = polled && granted_ && !listed_.statuses ? loop_.now() + 3s : never;
        // All batches together stay within 600 calls a minute, so as to leave quota for orders.
        const Time earliest = loop_.now() + 100ms * context_.polled_batches;
        if (!is_up_to_date()) {
            const Time next = std::min(loop_.next_try(backoff), latest);
            co_await loop_.until([&] { return changes_ != changes || unwanted_ || gone_; },
                                 latest != never ? std::max(next, earliest) : next);
        }
        if (changes_ != changes) {
            backoff.reset();
        }
    }
    --context_.polled_batches;
    polling_ = false;
}

Async<Result<>> FlexBatch::poll_request() {
    const Path path = request_path();
    const auto request = co_await api_.get(path, "state,status");
    if (is_up_to_date()) {
        co_return Result<>();
    }
    if (failed_as(request, ErrorKind::not_found)) {
        // A request that is over may have been deleted by hand.
        granted_ = listed_.size > 0;
        if (!granted_) {
            set_diagnosis({Phase::unfinished});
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
        set_diagnosis(
            {Phase::refused,
             error.value_or(Error{ErrorKind::transient, "its resize request is " + state}),
             quota_allows});
    } else if (!granted_) {
        const auto now = listed_.statuses.value_or(Group::Statuses());
        set_diagnosis(
            state == "CREATING" || now.starting + now.running > 0
                ? Diagnosis{Phase::booting}
                : Diagnosis{Phase::waiting, error.value_or(queued_for_flex_start()), quota_allows});
    }
    co_return Result<>();
}

Async<Result<>> FlexBatch::poll_vms() {
    const auto vms = co_await api_.list_vms(path_);
    if (!vms) {
        co_return pass_on(vms);
    }
    if (!split_ && !unwanted_) {
        split_up(*vms);
    }
    if (split_ && !unwanted_) {
        diagnose_members(*vms);
    }
    co_return Result<>();
}

void FlexBatch::split_up(const std::vector<Vm>& vms) {
    const auto is_missing = [&](const auto& entry) {
        return std::ranges::count(vms, entry.second.state.hosts[0], &Vm::name) == 0;
    };
    if (std::ranges::all_of(members_, is_missing)) {
        set_diagnosis(
            {Phase::broken, Error{ErrorKind::transient, "VMs of its batch have been deleted"}});
        return;
    }
    // The process before us may have removed some, and their hosts may have new VMs by now.
    for (auto& entry : members_) {
        entry.second.gone = ordered_ == 0 && is_missing(entry);
    }
    split_ = true;
    set_diagnosis({Phase::active});
}

void FlexBatch::diagnose_members(const std::vector<Vm>& vms) {
    for (auto& [id, member] : members_) {
        const auto vm = std::ranges::find(vms, member.state.hosts[0], &Vm::name);
        const bool is_listed = vm != vms.end();
        const bool is_to_come = is_listed && vm->status.empty() && vm->action == "CREATING";
        member.status = is_to_come ? "PENDING" : is_listed ? vm->status : "";
        if (member.gone) {
            continue;
        }
        member.gone = member.unwanted && !is_listed;
        const bool has_changed =
            !member.unwanted && diagnose_vm(member.state, member.status).apply_to(member.state);
        const bool has_halted = member.state.phase == Phase::broken &&
                                note_halted(member.state, {{member.state.hosts[0], member.status}});
        if (member.gone || has_changed || has_halted) {
            context_.changed(id);
        }
    }
}

} // namespace slices::gce
