// What an hour of a cluster's VMs costs, by the site's own prices.
#pragma once

#include "config/config.hpp"

namespace slices {

struct HourlyCost {
    double idle = 0;     ///< Login VMs, and static sets on their first source with a price.
    double greatest = 0; ///< Every host, at its highest price.
    std::vector<std::string> unpriced; ///< The sets that these leave out.
};

/// Empty if no set has a price.
std::optional<HourlyCost> hourly_cost(const Config& config);

} // namespace slices
