// In sbatch, salloc and srun. The controller judges the layout; here it is only carried.
#pragma once

#include "base/result.hpp"

#include "spank/spank.hpp"

namespace slices {

Result<> offer_option(spank_t spank);

/// Called once for each component of a job, after its options have been read.
Result<> send_option(spank_t spank);

/// Whether the job that it makes, or runs a step in, has one.
bool meets_a_layout();

} // namespace slices
