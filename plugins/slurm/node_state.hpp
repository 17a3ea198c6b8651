// How a host tells the controller that it cannot serve. Its slice is then replaced.
#pragma once

#include "base/result.hpp"
#include "slurm/names.hpp"

#include "slurm/slurmd.hpp"

namespace slices {

/// Slurm then takes the node from its jobs, even from one that is waiting for it to boot.
Result<> set_node_down(std::string node, std::string reason);

/// The node's jobs run on, and its slice is replaced when they have ended.
Result<> drain_node(std::string node, std::string reason);

} // namespace slices
