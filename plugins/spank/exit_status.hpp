// srun counts the tasks on a lost host as done, and would exit with 0 if they are all it has,
// perhaps before it has heard why.
#pragma once

#include "spank/spank.hpp"

namespace slices {

void note_job(spank_t spank);

void fail_if_slice_was_lost();

} // namespace slices
