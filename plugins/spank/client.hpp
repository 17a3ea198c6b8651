// In sbatch, salloc and srun. The controller judges the layout; here it is only carried.
#pragma once

#include "base/result.hpp"

#include "spank/spank.hpp"

namespace slices {

Result<> offer_option(spank_t spank);

/// Called once for each component of a job, after its options have been read.
Result<> send_option(spank_t spank);

/// In srun, which counts the tasks on a lost host as done, and would exit with 0 if they are all it
/// has.
void note_job(spank_t spank);
void fail_if_slice_was_lost();

} // namespace slices
