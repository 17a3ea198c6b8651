// Slurm's public interface, for programs that link libslurm, the same in every release.
#pragma once

#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>
#include <slurm/slurm_version.h>

#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(26, 5, 0)
inline void slurm_free_ctl_conf(slurm_conf_t* conf) {
    slurm_free_conf(conf);
}

inline int slurm_load_job(job_info_msg_t** reply, uint32_t job, uint16_t flags) {
    const slurm_step_id_t whole_job{.job_id = job, .step_het_comp = NO_VAL, .step_id = NO_VAL};
    return slurm_load_job(reply, whole_job, flags);
}
#endif
