#pragma once

#include "config/section.hpp"

namespace slices {

/// Makes a budget of its line, and checks it against the node sets.
Budget finish_budget(Section& section, const Config& config);

/// Whether each source that the limits allow has a price.
bool has_all_prices(const NodeSet& set, const SourceLimits& limits = {});

} // namespace slices
