#pragma once

#include <cstdint>

namespace slices::sim {

/// Some minutes of jobs and faults, and then calm until all is at rest. Throws a Violation if a
/// rule is broken, or rest does not come. With `is_told` it prints what happens.
void simulate(std::uint64_t seed, bool is_told);

} // namespace slices::sim
