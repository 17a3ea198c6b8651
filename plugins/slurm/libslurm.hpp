// Slurm's public interface, with one signature for every release that we support.
#pragma once

#include "slurm/workarounds/leaked_strings.hpp"

#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>
#include <slurm/slurm_version.h>

#include <memory>

#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(26, 5, 0)
inline void slurm_free_ctl_conf(slurm_conf_t* conf) {
    slurm_free_conf(conf);
}
#endif

namespace slices {

inline slurm_step_id_t step_id_for(uint32_t job) {
    return {.job_id = job, .step_het_comp = NO_VAL, .step_id = NO_VAL};
}

/// A job's id, as calls such as slurm_load_job take it.
inline auto whole_job(uint32_t job) {
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(26, 5, 0)
    return step_id_for(job);
#else
    return job;
#endif
}

inline void set_job_id(job_desc_msg_t& update, uint32_t job) {
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(25, 11, 0)
    update.step_id = step_id_for(job);
#else
    update.job_id = job;
#endif
}

inline int complete_job(uint32_t job, uint32_t status) {
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(25, 11, 0)
    slurm_step_id_t id = step_id_for(job);
    return slurm_complete_job(&id, status);
#else
    return slurm_complete_job(job, status);
#endif
}

inline int signal_step(uint32_t job, uint32_t step, uint16_t signal) {
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(25, 11, 0)
    slurm_step_id_t id = step_id_for(job);
    id.step_id = step;
    return slurm_kill_job_step(&id, signal, 0);
#elif SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(23, 11, 0)
    return slurm_kill_job_step(job, step, signal, 0);
#else
    return slurm_kill_job_step(job, step, signal);
#endif
}

template <typename Message>
using OwnedReply = std::unique_ptr<Message, FreeReply>;

} // namespace slices
