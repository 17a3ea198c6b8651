#include "slurm/guard.hpp"
#include "usage/spending.hpp"

#include "slurm/controller/controller_state.hpp"
#include "slurm/controller/usage_recorder.hpp"
#include "slurm/controller/user_names.hpp"

namespace slices {
namespace {

/// A meter that restarts can make up for time in which nothing changed, but not for jobs and slices
/// that have gone. So news is saved about as soon as Slurm saves its own.
constexpr Seconds news_save_interval{5};
constexpr Seconds quiet_interval{60};

} // namespace

void UsageRecorder::look(const ControllerState* state, bool has_changed, Time now) {
    if (read_) {
        meter_.restore(*std::exchange(read_, std::nullopt));
        has_recent_days_ = true;
    }
    if (state == nullptr) {
        meter_.stop();
    } else if (has_changed || !meter_.is_running() ||
               std::chrono::abs(now - looked_at_) >= quiet_interval) {
        meter_.set(shares_of(state->table, state->cluster), now);
        looked_at_ = now;
        has_news_ = true;
    } else {
        meter_.advance(now);
    }
}

void UsageRecorder::report_spending(ControllerState& state, Time now) {
    event::Spent spent = spending_of(meter_, *state.config, state.cluster, now);
    const auto users = want_users(*state.config);
    spent.is_complete = has_recent_days_ && users;
    spent.has_new_users = std::exchange(users_found_, users) != users;
    state.handle(spent, now);
}

void UsageRecorder::take_overview(const ControllerState* state, Time now) {
    overview_ = state != nullptr ? overview_of(state->table, now) : UsagePage();
}

std::optional<UsagePage> UsageRecorder::usage_of(const ControllerState& state,
                                                 const UsageQuery& query, UserId user) const {
    if (!has_recent_days_) {
        return std::nullopt;
    }
    return usage_of_user(meter_, state.table, state.cluster, user, query.since, query.until);
}

void UsageRecorder::take_charge(Time now) {
    if (!std::exchange(is_in_charge_, true)) {
        // Better to leave time out than to count it twice.
        meter_.skip_to(store_.counted_until().value_or(now));
        read_due_ = now;
    }
    if (!read_due_ || now < *read_due_) {
        return;
    }
    if (auto days = store_.read_recent(now)) {
        read_ = std::move(*days);
        read_due_.reset();
    } else {
        slurm_error("slices: no job starts under a budget until this is mended or removed: %s",
                    days.error().message.c_str());
        read_due_ = now + quiet_interval;
    }
}

void UsageRecorder::stand_by() {
    meter_.stop();
    is_in_charge_ = false;
}

void UsageRecorder::save_if_due(Time now) {
    if (has_news_ && std::chrono::abs(now - saved_at_) >= news_save_interval) {
        save(now);
    }
}

std::string UsageRecorder::answer(std::string_view request, Time now) {
    if (request == save_meter_call) {
        save(now);
    }
    overview_.usage = meter_.totals();
    overview_.counted_until = meter_.counted_until();
    return overview_.text();
}

void UsageRecorder::save(Time now) {
    // The files that have been read lack what is about to be saved.
    if (read_) {
        return;
    }
    saved_at_ = now;
    has_news_ = false;
    const auto saved = store_.save(meter_);
    const std::string trouble = saved ? "" : saved.error().message;
    if (std::exchange(trouble_, trouble) != trouble && !saved) {
        slurm_error("slices: usage is kept only in memory for now: %s", trouble.c_str());
    }
}

} // namespace slices
