// The data of slurmd and slurmstepd. Like slurm.hpp, it must be included after all other headers.
#pragma once

#include "slurm/slurm.hpp"

#define operator operator_ // NOLINT(clang-diagnostic-keyword-macro)
extern "C" {
#include <src/slurmd/slurmd/slurmd.h>
#include <src/slurmd/slurmstepd/slurmstepd.h>
}
#undef operator

// slurmctld also loads the gres plugin, and does not define this.
#pragma weak conf
