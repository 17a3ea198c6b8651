#include "spank/job_status.hpp"

#include "base/text.hpp"
#include "state/warning.hpp"

#include <sys/wait.h>

#include <algorithm>
#include <cerrno>
#include <thread>

#include "slurm/libslurm.hpp"

namespace slices {

std::optional<JobStatus> load_job_status(JobId job) {
    job_info_msg_t* found = nullptr;
    if (slurm_load_job(&found, whole_job(job), SHOW_ALL) != SLURM_SUCCESS) {
        return std::nullopt;
    }
    const OwnedReply<job_info_msg_t> owner(found);
    // The id of an array or a heterogeneous job returns all of its records.
    const std::span records(found->job_array, found->record_count);
    const auto own = std::ranges::find(records, job, &slurm_job_info_t::job_id);
    if (own == records.end()) {
        return std::nullopt;
    }
    std::vector<JobHistory> histories;
    for (const slurm_job_info_t& each : records) {
        if (&each == &*own || own->het_job_id != 0) {
            histories.push_back(JobHistory::find_in(text_of(each.admin_comment)));
        }
    }
    const auto state = own->job_state & JOB_STATE_BASE;
    return JobStatus{.leader = own->het_job_id != 0 ? own->het_job_id : job,
                     .is_running = state == JOB_RUNNING,
                     .has_lost_a_host = state == JOB_NODE_FAIL,
                     .is_preempted = own->preempt_time != 0,
                     .is_requeueable = own->batch_flag != 0 && own->requeue != 0,
                     .is_requeued = state == JOB_PENDING || (own->job_state & JOB_REQUEUE) != 0,
                     .record =
                         JobRecord::find_in(text_of(own->admin_comment)).value_or(JobRecord()),
                     .histories = std::move(histories),
                     .batch_host = std::string(text_of(own->batch_host)),
                     .hosts = own->num_nodes};
}

void signal_steps(JobId job, int signal) {
    slurm_kill_job(whole_job(job), static_cast<uint16_t>(signal), KILL_STEPS_ONLY);
}

bool send_comment(JobId job, std::string comment) {
    job_desc_msg_t update;
    slurm_init_job_desc_msg(&update);
    set_job_id(update, job);
    update.comment = comment.data();
    return slurm_update_job(&update) == SLURM_SUCCESS || errno == SLURM_NO_CHANGE_IN_DATA;
}

void notify_job(JobId job, std::string text) {
    slurm_notify_job(whole_job(job), text.data());
}

void kill_step(JobId leader, std::uint32_t step, std::string text) {
    job_info_msg_t* found = nullptr;
    if (slurm_load_job(&found, whole_job(leader), SHOW_ALL) != SLURM_SUCCESS) {
        return;
    }
    const OwnedReply<job_info_msg_t> owner(found);
    std::vector<JobId> with_step;
    for (const slurm_job_info_t& job : std::span(found->job_array, found->record_count)) {
        if ((job.job_id == leader || job.het_job_id == leader) &&
            signal_step(job.job_id, step, SIGCONT) == SLURM_SUCCESS) {
            with_step.push_back(job.job_id);
        }
    }
    if (!with_step.empty()) {
        notify_job(leader, std::move(text));
        // Slurm passes the text on in the background, and the job may end with its step.
        std::this_thread::sleep_for(Seconds(1));
    }
    // One by one, as Slurm 26.05 ends a whole heterogeneous job when its leader's step is killed.
    for (const JobId job : with_step) {
        signal_step(job, step, SIGKILL);
    }
}

void end_interrupted_run(JobId job, const JobStatus& status) {
    if (!status.is_requeueable || slurm_requeue(whole_job(status.leader), 0) != SLURM_SUCCESS) {
        complete_job(job, W_EXITCODE(interrupted_status, 0));
    }
}

} // namespace slices
