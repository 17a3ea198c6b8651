// The interface of gres plugins, and what differs in it between releases. Like slurm.hpp, it is
// included after every other header.
#pragma once

#include "common/slurm.hpp"

#define operator operator_ // NOLINT(clang-diagnostic-keyword-macro)
extern "C" {
#if SLICES_SLURM_AT_LEAST(24, 11)
#include <src/interfaces/gres.h>
#include <src/interfaces/select.h>
#else
#include <src/common/gres.h>
#include <src/common/select.h>
#endif
#include <src/common/env.h>
#include <src/slurmd/slurmd/slurmd.h>
}
#undef operator

// Only slurmd and slurmstepd define it.
#pragma weak conf

namespace slices {

#if SLICES_SLURM_AT_LEAST(24, 11)

using SlurmList = list_t*;

/// Has a task's binding given as indexes on the host, even when the task sees only its own devices.
inline constexpr uint32_t gres_bind_by_host_index = GRES_CONF_GLOBAL_INDEX;

/// Entry points that Slurm insists on, and that a plugin with no prolog variables leaves empty.
#define SLICES_GRES_UNUSED_ENTRY_POINTS                                                            \
    SLICES_EXPORT gres_prep_t* gres_p_prep_build_env(gres_job_state_t*) {                          \
        return nullptr;                                                                            \
    }                                                                                              \
    SLICES_EXPORT void gres_p_prep_set_env(char***, gres_prep_t*, int) {}

#else

using SlurmList = List;

/// This release binds nothing but GPUs and network cards to tasks.
inline constexpr uint32_t gres_bind_by_host_index = 0;

#define SLICES_GRES_UNUSED_ENTRY_POINTS                                                            \
    SLICES_EXPORT gres_epilog_info_t* gres_p_epilog_build_env(gres_job_state_t*) {                 \
        return nullptr;                                                                            \
    }                                                                                              \
    SLICES_EXPORT void gres_p_epilog_set_env(char***, gres_epilog_info_t*, int) {}                 \
    SLICES_EXPORT int gres_p_get_job_info(gres_job_state_t*, uint32_t, gres_job_data_type,         \
                                          void*) {                                                 \
        return EINVAL;                                                                             \
    }                                                                                              \
    SLICES_EXPORT int gres_p_get_step_info(gres_step_state_t*, uint32_t, gres_step_data_type,      \
                                           void*) {                                                \
        return EINVAL;                                                                             \
    }

#endif

} // namespace slices
