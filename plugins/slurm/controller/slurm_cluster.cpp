#include "slurm/controller/slurm_cluster.hpp"

#include "slurm/controller/jobs.hpp"
#include "slurm/controller/priority.hpp"
#include "slurm/controller/user_names.hpp"

namespace slices {
namespace {

JobView::State state_of(const job_record_t& job) {
    switch (job.job_state & JOB_STATE_BASE) {
    case JOB_PENDING:
        return JobView::State::pending;
    case JOB_RUNNING:
    case JOB_SUSPENDED:
        return JobView::State::running;
    case JOB_COMPLETE:
    case JOB_OOM:
        return JobView::State::completed;
    case JOB_FAILED:
        return JobView::State::failed;
    case JOB_NODE_FAIL:
        return JobView::State::node_failed;
    case JOB_CANCELLED:
    case JOB_TIMEOUT:
        return JobView::State::stopped;
    default:
        return JobView::State::other;
    }
}

/// `rank` is the host's place among the job's.
double chips_held(const job_record_t& job, uint32_t rank) {
    uint64_t chips = 0;
    for (const gres_state_t* gres : items_of<gres_state_t>(job.gres_list_alloc)) {
        const auto& held = *static_cast<const gres_job_state_t*>(gres->gres_data);
        if ((text_of(gres->gres_name) == "tpu" || text_of(gres->gres_name) == "gpu") &&
            held.gres_cnt_node_alloc != nullptr && rank < held.node_cnt) {
            chips += held.gres_cnt_node_alloc[rank];
        }
    }
    return static_cast<double>(chips);
}

} // namespace

std::optional<JobView> SlurmCluster::job(JobId id) const {
    job_record_t* job = find_job_record(id);
    if (job == nullptr || job->details == nullptr) {
        return std::nullopt;
    }
    // salloc --no-shell leaves no client.
    const bool has_client = job->batch_flag == 0 && IS_JOB_RUNNING(job) && job->other_port != 0 &&
                            job->resp_host != nullptr && job->alloc_node != nullptr;
    return JobView{.state = state_of(*job),
                   .is_configuring = IS_JOB_CONFIGURING(job) != 0,
                   .is_completing = IS_JOB_COMPLETING(job) != 0,
                   .is_suspended = IS_JOB_SUSPENDED(job),
                   .has_timed_out = IS_JOB_TIMEOUT(job),
                   .is_out_of_memory = IS_JOB_OOM(job),
                   .is_expedited = is_expedited(*job),
                   .is_being_requeued = IS_JOB_REQUEUED(job) != 0,
                   .is_batch = job->batch_flag != 0,
                   .is_requeueable = job->batch_flag != 0 && job->details->requeue != 0,
                   .is_component = job->het_job_id != 0,
                   .must_keep_hosts = must_keep_hosts(*job),
                   .is_preempted = job->preempt_time != 0,
                   .preemption_requeues = job->preempt_time != 0 &&
                                          slurm_job_preempt_mode(job) == PREEMPT_MODE_REQUEUE,
                   .has_last_allocation = has_last_allocation(*job),
                   .submitted = from_time_t(job->details->submit_time),
                   .begins = from_time_t(job->details->begin_time),
                   .started = from_time_t(job->start_time),
                   .resumed = from_time_t(job->suspend_time),
                   .ends = from_time_t(job->end_time),
                   .aged_from = from_time_t(job->details->accrue_time),
                   .priority = job->priority,
                   .over_time = over_time_of(*job),
                   .next_step = job->next_step_id,
                   .warn_signal = job->warn_signal,
                   .warns_script = (job->warn_flags & KILL_JOB_BATCH) != 0,
                   .client_heard = has_client ? std::optional(from_time_t(job->time_last_active))
                                              : std::nullopt};
}

JobDetails SlurmCluster::details(JobId id) const {
    job_record_t& job = *find_job_record(id);
    JobDetails details{.record = record_of(job),
                       .counters = {job.restart_cnt, job.details->open_mode,
                                    std::string(environment_of(job).get(interruption_variable))}};
    for (const job_record_t* component : components_of(job)) {
        if (component->details != nullptr) {
            details.components.push_back(component->job_id);
        }
    }
    return details;
}

JobHistory SlurmCluster::history(JobId id) const {
    const job_record_t* job = find_job_record(id);
    return JobHistory::find_in(job != nullptr ? text_of(job->admin_comment) : "");
}

/// A shared host is divided by its chips, or by its CPUs if it has none.
double SlurmCluster::hosts_held(JobId id, const Slice& slice) const {
    const job_record_t& job = *find_job_record(id);
    if (has_tpu_layout(job)) {
        return static_cast<double>(slice.hosts.size());
    }
    const job_resources_t* resources = job.job_resrcs;
    if (resources == nullptr || resources->node_bitmap == nullptr || resources->cpus == nullptr) {
        return 0;
    }
    const NodeSet& set = *config_.find_node_set(slice.node_set);
    double held = 0;
    for (const HostIndex host : slice.hosts) {
        const int node = hosts_.nodes_of(set)[host];
        if (bit_test(resources->node_bitmap, node) == 0) {
            continue;
        }
        const auto rank =
            static_cast<uint32_t>(bit_set_count_range(resources->node_bitmap, 0, node));
        held += set.chips_per_host > 0
                    ? chips_held(job, rank) / set.chips_per_host
                    : static_cast<double>(resources->cpus[rank]) / hosts_.node(set, host).cpus;
    }
    return held;
}

std::string SlurmCluster::name_of_user(UserId user) const {
    return name_in_budgets(user);
}

} // namespace slices
