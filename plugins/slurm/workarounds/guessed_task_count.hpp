// Without -N, sbatch multiplies --ntasks-per-node by the nodes that it knows of, and sends that as
// if the user had given --ntasks. It does not know how many hosts a layout has.
// Releases: 22.05
// Slurm function: _opt_verify
#pragma once

#include "sched/admission.hpp"

#include "slurm/controller/relayout.hpp"

namespace slices::slurm {

/// With a range of slices or nodes, even -N does not tell sbatch how many hosts a run has.
inline bool has_guessed_tasks(const Submission& submission, bool has_range) {
    const std::size_t known = submission.nodes
                                  ? submission.nodes->least
                                  : std::max<std::size_t>(submission.required_nodes.size(), 1);
    return (!submission.nodes || has_range) && submission.tasks_per_node &&
           submission.tasks == *submission.tasks_per_node * known;
}

inline void recount_tasks(job_desc_msg_t& job_desc, std::uint32_t nodes) {
    const bool has_cpus_per_task = job_desc.cpus_per_task != NO_VAL16 && job_desc.overcommit != 1;
    job_desc.num_tasks = job_desc.ntasks_per_node * nodes;
    job_desc.min_cpus = job_desc.num_tasks * (has_cpus_per_task ? job_desc.cpus_per_task : 1U);
    set_task_count(Variables(job_desc.environment, job_desc.env_size), job_desc.num_tasks);
}

/// For a job whose number of hosts is not known until it starts.
inline void drop_task_count(job_desc_msg_t& job_desc) {
    job_desc.num_tasks = NO_VAL;
    job_desc.bitflags &= ~decltype(job_desc.bitflags){JOB_NTASKS_SET};
    Variables environment(job_desc.environment, job_desc.env_size);
    environment.unset("SLURM_NTASKS");
    environment.unset("SLURM_NPROCS");
}

} // namespace slices::slurm
