#pragma once

#include "base/result.hpp"

#include <cstdint>
#include <string>
#include <vector>

namespace slices {

/// The most nodes that one Slurm cluster can have.
inline constexpr std::uint32_t max_nodes = 65536;

/// The names in a Slurm host list such as "a[0-3,7],b". Refuses a malformed list, and one with more
/// hosts than a cluster can have.
Result<std::vector<std::string>> expand_host_list(std::string_view text);

} // namespace slices
