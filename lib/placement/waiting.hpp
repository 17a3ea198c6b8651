#pragma once

#include "placement/fit.hpp"

#include <string>
#include <vector>

namespace slices {

struct Wait {
    std::string words;
    bool fragmented = false; ///< Enough hosts are free, which Slurm's own reason would belie.
};

/// Why a demand that the pool can serve does not fit now, given the hosts that are in service and
/// without a job. Empty words if it does fit, and so waits for something else.
Wait why_waiting(const Pool& pool, const Demand& demand, const std::vector<bool>& free_hosts,
                 Time now);

} // namespace slices
