// Slurm's public interface, for programs that link libslurm, the same in every release.
#pragma once

#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>
#include <slurm/slurm_version.h>

#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(26, 5, 0)
inline void slurm_free_ctl_conf(slurm_conf_t* conf) {
    slurm_free_conf(conf);
}
#endif
