#include "gce/groups/group_slice.hpp"

#include "gce/groups/health.hpp"

namespace slices::gce {
namespace {

using namespace std::chrono_literals;

/// How long the news of a loss waits for the names of the VMs.
constexpr Duration wait_for_cause = 1s;

} // namespace

Task<Result<>> GroupSlice::fill(std::vector<Quota>& quotas) {
    Change change = insertion(named_vms_body(state_.hosts));
    // Deleting the group undoes this call wherever it has got to.
    change.seen = [this] { return was_filled_ || unwanted_; };
    change.accepted = [this] { look_soon(); };
    change.quotas = &quotas;
    change.first_poll = late_first_poll;
    const auto filled = co_await api_.invoke(change, "createInstances");
    may_lag_until_ = Time();
    if (filled) {
        if (!change.seen()) {
            allow_for_lag();
        }
        co_return filled;
    }
    // The call is refused once it has been carried out, and the group may have been deleted. In
    // neither case has the order failed.
    const std::uint64_t failed = loop_.stamp();
    look_soon();
    co_await loop_.until([&] { return observed_ > failed || unwanted_; });
    co_return was_filled_ || !exists_ ? Result<>() : filled;
}

void GroupSlice::assess() {
    listed_ = sighting_;
    if (state_.phase == Phase::broken) {
        if (state_.shutting_down && !is_shutting_down(state_, listed_)) {
            show({Phase::broken, state_.problem});
            loop_.spawn(find_cause(shared_from_this(), listed_));
        }
    } else if (lost_) {
        if (loop_.now() >= lost_->at + wait_for_cause) {
            show_loss();
        }
    } else if (const auto diagnosis = judge(state_, was_filled_, listed_); !diagnosis) {
        if (!std::exchange(inspecting_, true)) {
            loop_.spawn(inspect(shared_from_this()));
        }
    } else if (diagnosis->phase == Phase::broken) {
        lost_ = {loop_.now(), *diagnosis->problem};
        loop_.spawn(find_cause(shared_from_this(), listed_));
    } else {
        show(*diagnosis);
    }
}

/// Lists the VMs, less and less often, for as long as the group's status cannot tell.
Task<> GroupSlice::inspect(Self /*self*/) {
    const Condition needless = [this] {
        return unwanted_ || gone_ || lost_ || state_.phase == Phase::broken ||
               state_.phase == Phase::refused || judge(state_, was_filled_, listed_);
    };
    for (Backoff backoff(loop_, 100ms, 20s); !needless();) {
        const auto vms = co_await api_.list_vms(path_);
        if (!vms) {
            loop_.notice(vms.error().message);
        } else if (!needless()) {
            show(*judge(state_, was_filled_, listed_, &*vms));
        }
        co_await loop_.until(needless, backoff.next());
    }
    inspecting_ = false;
}

Task<> GroupSlice::find_cause(Self /*self*/, Group group) {
    const auto vms = co_await api_.list_vms(path_);
    if (!unwanted_ && !gone_) {
        lost_ = {loop_.now(), cause_of_loss(state_, group, vms ? &*vms : nullptr)};
        show_loss();
    }
}

void GroupSlice::show_loss() {
    show({.phase = Phase::broken,
          .problem = lost_->cause,
          .shutting_down = is_shutting_down(state_, listed_)});
}

} // namespace slices::gce
