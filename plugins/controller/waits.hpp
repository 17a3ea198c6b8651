#pragma once

#include "controller/keeper.hpp"
#include "controller/site.hpp"

namespace slices {

/// Writes why it does on each job that waits for slices or for a closed node set, and takes the
/// words off those that no longer do. `site` may be null.
void explain_waits(const Site* site, const Keeper& keeper, Time now);

} // namespace slices
