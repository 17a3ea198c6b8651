// The ledger's hands on jobs that lose their hosts, or are about to.
#include <csignal>
#include <tuple>

#include "controller/jobs.hpp"
#include "controller/slurm_cluster.hpp"

namespace slices {
namespace {

/// Slurm looks at time limits twice a minute, so it is that exact about them itself.
constexpr Seconds end_time_slack{60};

void record_loss(job_record_t& job, std::string cause) {
    JobRecord record = record_of(job);
    record.lost = cause;
    set_record(job, record);
    // For a batch job Slurm would send this to its first host, which may be the lost one.
    if (job.batch_flag == 0) {
        srun_user_message(&job, cause.data());
    }
}

/// Slurm names only one host to srun, which would wait for ever to hear from the rest.
void tell_srun_of(job_record_t& job, node_record_t& node) {
    srun_node_fail(&job, node.name);
    // 22.05 sends a step's messages astray unless its srun runs on a node, but finds the job's. So
    // each such step is passed off as a job, with no steps.
    const auto steps = items_of<step_record_t>(job.step_list);
    const OwnedList none(list_create(nullptr));
    const auto own = std::pair(job.other_port, std::exchange(job.step_list, none.get()));
    for (const step_record_t* step : steps) {
        if (step->port != 0 && step->host != nullptr && step->step_node_bitmap != nullptr &&
            bit_test(step->step_node_bitmap, node.index) != 0 &&
            find_node_record2(step->host) == nullptr) {
            job.other_port = step->port;
            srun_node_fail(&job, node.name);
        }
    }
    std::tie(job.other_port, job.step_list) = own;
}

bool has_tasks(job_record_t& job) {
    return std::ranges::any_of(items_of<step_record_t>(job.step_list), [](const auto* step) {
        return step->step_id.step_id < SLURM_MAX_NORMAL_STEP_ID;
    });
}

/// Without --signal the batch script is spared if it can be: were it to die, Slurm would end the
/// tasks that are saving their work.
void signal_to_save(job_record_t& job, bool spare_script) {
    // To Slurm, SIGKILL would be a cancellation.
    const bool has_own = job.warn_signal != 0 && job.warn_signal != SIGKILL;
    const auto flags = has_own && (job.warn_flags & KILL_JOB_BATCH) != 0 ? KILL_JOB_BATCH
                       : spare_script                                    ? KILL_STEPS_ONLY
                                                                         : KILL_FULL_JOB;
    // Slurm takes any signal to a job of scrontab's for a wish to disable its lines.
    const auto cron = job.bit_flags & CRON_JOB;
    job.bit_flags &= ~cron;
    job_signal(&job, has_own ? job.warn_signal : SIGTERM, static_cast<uint16_t>(flags), 0, false);
    job.bit_flags |= cron;
    job.warn_flags |= WARN_SENT;
}

bool is_requeueable(const job_record_t& job) {
    return job.batch_flag != 0 && job.details != nullptr && job.details->requeue != 0;
}

/// What a requeue would change in a job that has run nothing.
struct Unstarted {
    job_record_t* job;
    uint16_t requeue = job->details->requeue;
    uint16_t restarts = job->restart_cnt;
    uint8_t open_mode = job->details->open_mode;

    void restore() const {
        job->details->requeue = requeue;
        job->restart_cnt = restarts;
        job->details->open_mode = open_mode;
    }
};

std::vector<Unstarted> unstarted_among(const std::vector<JobId>& jobs) {
    std::vector<Unstarted> unstarted;
    for (const JobId id : jobs) {
        if (job_record_t* job = running_job(id); job != nullptr && IS_JOB_CONFIGURING(job)) {
            for (job_record_t* component : components_of(*job)) {
                unstarted.push_back({component});
            }
        }
    }
    return unstarted;
}

} // namespace

void SlurmCluster::tell_of_loss(JobId id, std::string_view cause) {
    if (job_record_t* job = running_job(id)) {
        record_loss(*job, std::string(cause));
    }
}

void SlurmCluster::evict(const std::vector<JobId>& jobs, const NodeSet& set,
                         const std::vector<HostIndex>& hosts, std::string_view cause) {
    for (const JobId id : jobs) {
        if (job_record_t* job = running_job(id)) {
            record_loss(*job, std::string(cause));
            for (std::size_t i = 0; job->batch_flag == 0 && i < hosts.size(); ++i) {
                if (node_record_t& node = hosts_.node(set, hosts[i]);
                    bit_test(job->node_bitmap, node.index) != 0) {
                    tell_srun_of(*job, node);
                }
            }
        }
    }
    // Even a --no-requeue job may be started again, if it has never been.
    const std::vector<Unstarted> unstarted = unstarted_among(jobs);
    for (const Unstarted& each : unstarted) {
        each.job->details->requeue = 1;
    }
    for (const JobId id : jobs) {
        for (const HostIndex host : hosts) {
            const node_record_t& node = hosts_.node(set, host);
            if (job_record_t* job = running_job(id);
                job != nullptr && bit_test(job->node_bitmap, node.index) != 0) {
                kill_running_job_by_node_name(node.name);
            }
        }
        if (job_record_t* job = find_job_record(id); job != nullptr && IS_JOB_FINISHED(job)) {
            assign(job->state_desc, cause);
        }
    }
    std::ranges::for_each(unstarted, &Unstarted::restore);
}

void SlurmCluster::hold(JobId id, std::string_view cause) {
    job_record_t* job = find_job_record(id);
    if (job == nullptr || !IS_JOB_PENDING(job)) {
        return;
    }
    for (job_record_t* component : components_of(*job)) {
        component->priority = 0;
        component->direct_set_prio = 1;
        component->state_reason = WAIT_HELD_USER;
        assign(component->state_desc, cause);
    }
}

void SlurmCluster::warn(JobId id, std::string_view cause, Time deadline) {
    job_record_t* job = running_job(id);
    if (job == nullptr || IS_JOB_CONFIGURING(job) ||
        (deadline > wall_clock() && from_time_t(job->end_time) <= deadline + end_time_slack)) {
        return;
    }
    if (const auto warned = record_of(*job).warned;
        warned && deadline <= *warned + end_time_slack) {
        return;
    }
    const auto components = components_of(*job);
    const bool spare_script = std::ranges::any_of(
        components, [](job_record_t* component) { return has_tasks(*component); });
    for (job_record_t* component : components) {
        JobRecord record = record_of(*component);
        record.warned = deadline;
        set_record(*component, record);
        record_loss(*component, std::string(cause));
        signal_to_save(*component, spare_script);
    }
    schedule_job_save();
}

bool SlurmCluster::has_failed(JobId id) const {
    const job_record_t* job = find_job_record(id);
    return job != nullptr && IS_JOB_FAILED(job) && !IS_JOB_REQUEUED(job);
}

void SlurmCluster::recall(JobId id, std::string_view cause) {
    if (!has_failed(id)) {
        return;
    }
    job_record_t* job = find_job_record(id);
    const auto components = components_of(*job);
    for (job_record_t* component : components) {
        record_loss(*component, std::string(cause));
    }
    if (is_requeueable(*job) &&
        job_requeue(0, components.front()->job_id, nullptr, false, 0) == SLURM_SUCCESS) {
        for (job_record_t* component : components) {
            append_to_log(*component);
            requeued_(component->job_id);
        }
    }
}

void SlurmCluster::see_off(job_record_t& job) const {
    JobRecord record = record_of(job);
    const bool was_warned = std::exchange(record.warned, std::nullopt).has_value();
    if (was_warned) {
        set_record(job, record);
    }
    const auto state = job.job_state & JOB_STATE_BASE;
    const bool has_exited = state == JOB_COMPLETE || state == JOB_FAILED || state == JOB_OOM;
    if (state == JOB_NODE_FAIL) {
        note_down_host(job);
    }
    if (!is_requeueable(job) || (state != JOB_NODE_FAIL && !(was_warned && has_exited))) {
        return;
    }
    if (has_exited) {
        // As for RequeueExit. Jobs that depend on this one never see it finished.
        slurm::set_job_flag(job, JOB_REQUEUE);
    }
    append_to_log(job);
    requeued_(job.job_id);
}

void SlurmCluster::see_off_if_requeued(JobId id) const {
    if (job_record_t* job = find_job_record(id); job != nullptr && IS_JOB_PENDING(job)) {
        record_loss(*job, "one of its hosts was down when the controller started");
        note_down_host(*job);
        append_to_log(*job);
        requeued_(id);
    }
}

void SlurmCluster::note_down_host(job_record_t& job) const {
    for (int index = 0; job.node_bitmap != nullptr && index < node_record_count; ++index) {
        const auto [set, host] =
            bit_test(job.node_bitmap, index) != 0 ? hosts_.host_at(index) : Host();
        if (const auto fault = set != nullptr ? look_at(*set, host).fault : ""; !fault.empty()) {
            record_loss(job,
                        fmt::format("host {} is down: {}", hosts_.node(*set, host).name, fault));
            return;
        }
    }
}

} // namespace slices
