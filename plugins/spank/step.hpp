// The part that runs in slurmstepd. A step reads its job's slices from the file that the prolog
// wrote, and makes no RPC. It trusts the user's environment only for the shape of the step itself.
#pragma once

#include "base/result.hpp"

#include "spank/spank.hpp"

namespace slices {

/// Before the tasks are forked, and so before Slurm has written each one's own variables.
void inspect_step(spank_t spank);

/// In each task, after Slurm has bound it. A task of a step that is refused exits here.
Result<> prepare_task(spank_t spank);

/// After the last task has ended, and before the plugin is unloaded.
void finish_step();

/// Whether the step that `inspect_step` has seen has TPU chips on this host.
bool step_has_chips();

} // namespace slices
