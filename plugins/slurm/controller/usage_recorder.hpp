// Keeps the usage meter, on the controller thread. That thread is woken for every job that begins
// or ends on our hosts, so the count is exact to within its wait for Slurm's locks. The meter's
// recent days change only under those locks, so other threads can read them.
#pragma once

#include "usage/usage_store.hpp"

namespace slices {

struct ControllerState;

class UsageRecorder {
public:
    explicit UsageRecorder(const StateFolder& folder) : store_(folder) {}

    // These are called under Slurm's locks.

    /// `state` may be null.
    void look(const ControllerState* state, bool has_changed, Time now);
    /// Tells the slice table what each budget has spent.
    void report_spending(ControllerState& state, Time now);
    /// For the next `answer`.
    void take_overview(const ControllerState* state, Time now);
    /// Empty until the files have been read.
    [[nodiscard]] std::optional<UsagePage> usage_of(const ControllerState& state,
                                                    const UsageQuery& query, UserId user) const;

    // The rest are called without the locks, as they read and write files.

    /// Before `look`.
    void take_charge(Time now);
    /// Another controller may be counting.
    void stand_by();
    void save_if_due(Time now);
    static bool answers(std::string_view request) {
        return request == read_meter_call || request == save_meter_call;
    }
    std::string answer(std::string_view request, Time now);

private:
    void save(Time now);

    UsageStore store_;
    Meter meter_;
    bool is_in_charge_ = false;
    bool has_news_ = false;
    Time looked_at_;
    Time saved_at_;
    std::optional<Time> read_due_;             ///< Of the recent days' files.
    std::optional<std::map<Day, Usage>> read_; ///< Until `look` gives them to the meter.
    bool has_recent_days_ = false;
    std::optional<std::size_t> users_found_;
    UsagePage overview_;
    std::string trouble_;
};

} // namespace slices
