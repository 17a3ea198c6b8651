// What srun, slurmstepd and the job's agent ask of the controller about a job.
#pragma once

#include "state/job_history.hpp"
#include "state/record.hpp"

#include <optional>

namespace slices {

struct JobStatus {
    JobId leader = 0; ///< Its own id, or that of its heterogeneous job.
    bool is_running = false;
    bool has_lost_a_host = false;
    bool is_preempted = false; ///< By Slurm, for another job.
    bool is_requeueable = false;
    bool is_requeued = false;
    JobRecord record;
    std::vector<JobHistory> histories; ///< Its own; for a leader, those of all components.
    std::string batch_host;
    std::uint32_t hosts = 0;

    /// Whether its work may have been cut short, whatever its programs have returned.
    [[nodiscard]] bool is_interrupted() const {
        return has_lost_a_host || (!record.done && (record.warned || is_preempted));
    }
};

/// Empty if the controller does not answer.
std::optional<JobStatus> load_job_status(JobId job);

void signal_steps(JobId job, int signal);

/// Sends the controller a message as an update of the job's Comment. False if it was not taken.
bool send_comment(JobId job, std::string comment);

/// Prints the text in the job's log, or through its srun.
void notify_job(JobId job, std::string text);

/// Prints the text in the job's log, or through its srun, and kills the step on each component. It
/// does nothing if the step has ended.
void kill_step(JobId leader, std::uint32_t step, std::string text);

/// Requeues the job, or else fails it, before Slurm can record its script's own exit.
void end_interrupted_run(JobId job, const JobStatus& status);

} // namespace slices
