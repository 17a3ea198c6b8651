// What the meter's recent days come to: for each budget, and for one user.
#pragma once

#include "state/events.hpp"
#include "usage/usage_store.hpp"

namespace slices {

/// What `Meter::set` is to count for the table as it is.
std::vector<UsageShare> shares_of(const SliceTable& table, const ClusterView& cluster);

/// The meter must have been advanced to `now`.
event::Spent spending_of(const Meter& meter, const Config& config, const ClusterView& cluster,
                         Time now);

/// For an admin: all budgets, and the use of each node set's chips.
UsagePage overview_of(const SliceTable& table, Time now);

/// What the user is charged for in those days, and the budgets that count it.
UsagePage usage_of_user(const Meter& meter, const SliceTable& table, const ClusterView& cluster,
                        UserId user, Day since, Day until);

} // namespace slices
