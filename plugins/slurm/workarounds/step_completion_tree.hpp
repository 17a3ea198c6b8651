// A step on many hosts reports its end up a tree of those hosts. If one of them has died, its
// parent waits for it for over a minute, and the job cannot be restarted meanwhile.
// Releases: all
// Slurm function: stepd_wait_for_children_slurmstepd
#pragma once

#include <dlfcn.h>

#include "slurm/slurmd.hpp"

namespace slices {

/// Has this slurmstepd report to slurmctld, as it does in a step of few hosts. All hosts of the
/// step must do the same, or their parents wait for them.
inline void report_step_end_directly() {
    // slurmd and srun also load the plugin, and do not define this.
    if (auto* tree = static_cast<step_complete_t*>(dlsym(RTLD_DEFAULT, "step_complete"))) {
        pthread_mutex_lock(&tree->lock);
        tree->parent_rank = -1;
        tree->children = 0;
        pthread_mutex_unlock(&tree->lock);
    }
}

} // namespace slices
