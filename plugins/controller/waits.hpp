#pragma once

#include "controller/site.hpp"
#include "controller/usher.hpp"

namespace slices {

/// Writes why it does on each job that waits for slices or for a closed node set, and takes the
/// words off those that no longer do. `site` may be null.
void explain_waits(const Site* site, const Usher& usher, Time now);

} // namespace slices
