// Budgets and max-cost=.
//
// A job with a time limit or a max-cost= reserves its worst case as it gets hosts or orders, and
// starts only if that fits. Everything else that a budget covers, such as a job with neither, a
// boot or a warm slice, is paid from what is not reserved. About once a second `event::Spent` says
// what each budget has spent:
//
//   nothing unreserved is left   jobs without a reservation are stopped, and warm slices deleted
//   nothing at all is left       so are the rest, unless their reservations are still whole, and a
//                                budget for everyone pauses its node sets
//
// "Nothing" is less than `time_to_save_for_cost` would cost, so that the warning comes in time.
#pragma once

#include "state/events.hpp"

#include <span>

namespace slices {

struct Transition;

/// What a pending job would take of a node set.
struct Demand {
    JobTerms job;
    const NodeSet* set = nullptr;
    std::uint32_t hosts = 0;
};

/// Whether the job may need `why_too_costly`, which takes longer.
inline bool has_cost_limits(const SliceTable& table, const Request* request) {
    return !table.config().budgets.empty() || (request != nullptr && request->max_cost);
}

/// Why the demands, which start together, cannot now; with the way out. Empty if they can.
std::string why_too_costly(const SliceTable& table, const ClusterView& cluster,
                           std::span<const Demand> demands, Time now);

/// The most hosts, up to the demand's, that the job could start with; 0 if none.
std::uint32_t affordable_hosts(const SliceTable& table, const ClusterView& cluster, Demand demand,
                               Time now);

/// Brings the job's reservations up to date with its slices.
void reserve_for(Transition& change, JobId job);

/// For a job that has just been launched. Backfill tests a job with its --time-min, or with one
/// minute, and raises the limit once it has started. This takes off what no budget pays for.
void fit_time_limit(Transition& change, JobId job);

void on(Transition& change, const event::Spent& spent);

} // namespace slices
