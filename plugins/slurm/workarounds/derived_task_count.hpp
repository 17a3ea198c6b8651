// Slurm derives a task count from --ntasks-per-node and the job's least nodes, or those of its last
// run. cons_tres then gives a job with a range of nodes only as many as that count implies.
// Releases: all
// Slurm function: _select_nodes
#pragma once

#include "slurm/slurmctld.hpp"

namespace slices::slurm {

/// Hides such a count while it lives.
class WithoutDerivedTaskCount {
public:
    explicit WithoutDerivedTaskCount(job_record_t& job)
        : job_(job), tasks_(job.details->num_tasks) {
        if (job.details->ntasks_per_node != 0 && (job.bit_flags & JOB_NTASKS_SET) == 0 &&
            job.details->max_nodes > job.details->min_nodes) {
            job.details->num_tasks = 0;
        }
    }
    WithoutDerivedTaskCount(const WithoutDerivedTaskCount&) = delete;
    WithoutDerivedTaskCount& operator=(const WithoutDerivedTaskCount&) = delete;
    ~WithoutDerivedTaskCount() { job_.details->num_tasks = tasks_; }

private:
    job_record_t& job_;
    uint32_t tasks_;
};

} // namespace slices::slurm
