#pragma once

#include "controller/site.hpp"

namespace slices {

/// Writes on each layout job that waits for hosts why it does. `site` may be null.
void explain_waits(const Site* site, Time now);

} // namespace slices
