#pragma once

#include "controller/keeper.hpp"
#include "controller/site.hpp"

namespace slices {

/// Writes on each layout job that waits for hosts why it does, and takes the words off those that
/// no longer do. `site` may be null.
void explain_waits(const Site* site, const Keeper& keeper, Time now);

} // namespace slices
