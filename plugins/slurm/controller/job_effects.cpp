#include "slurm/controller/job_effects.hpp"

#include "state/queue.hpp"

#include <sys/wait.h>

#include "slurm/controller/controller.hpp"
#include "slurm/controller/launching.hpp"
#include "slurm/controller/priority.hpp"
#include "slurm/controller/warnings.hpp"
#include "slurm/guard.hpp"
#include "slurm/workarounds/message_to_ended_job.hpp"
#include "slurm/workarounds/skipped_prolog.hpp"
#include "slurm/workarounds/srun_node_fail.hpp"

namespace slices {
namespace {

struct JobApplier {
    job_record_t& job;
    ControllerState& state;

    [[nodiscard]] bool is_running() const { return running_job(job.job_id) != nullptr; }
    [[nodiscard]] bool is_waiting() const { return is_running() && IS_JOB_CONFIGURING((&job)); }

    template <typename Change>
    void edit_record(Change change) const {
        JobRecord record = record_of(job);
        change(record);
        set_record(job, record);
    }

    /// Keeps its next run from writing over the output of this one.
    void append_to_log() const {
        if (job.details->open_mode == 0) {
            job.details->open_mode = OPEN_MODE_APPEND;
        }
    }

    void operator()(const effect::PublishTopology& publish) const {
        publish_topology(job, publish.topology);
    }

    void operator()(const effect::ExplainWait& wait) const {
        if (is_waiting()) {
            set_wait(job, wait.text, true);
        }
    }

    /// Slurm lets a requeued job start steps before its launch. Those would hold the new VMs for
    /// ever.
    void operator()(const effect::DropSteps&) const {
        if (is_waiting()) {
            delete_step_records(&job);
        }
    }

    void operator()(const effect::Launch&) const {
        if (const JobId id = job.job_id; !is_running() || launch(job)) {
            state.handle(event::JobLaunched{id});
        }
    }

    void operator()(const effect::RecordLoss& loss) const {
        edit_record([&](JobRecord& record) { record.lost = loss.cause; });
        // For a batch job Slurm would send this to its first host, which may be the lost one.
        if (job.batch_flag == 0 && loss.has_ended) {
            slurm::tell_ended_job(job, record_of(job).lost);
        } else if (job.batch_flag == 0) {
            srun_user_message(&job, std::string(loss.cause).data());
        }
    }

    void operator()(const effect::Warn& warn) const {
        edit_record([&](JobRecord& record) {
            record.warned = warn.warning.deadline;
            record.warned_of = warn.ending;
        });
        if (warn.is_own_signal) {
            job.warn_flags |= WARN_SENT;
        }
        if (is_running()) {
            send_warning(job, warn.warning);
        }
        schedule_job_save();
    }

    void operator()(const effect::CloseRun&) const {
        set_wait(job, "", false);
        edit_record([](JobRecord& record) {
            record.done = false;
            record.warned = record.stop_at = std::nullopt;
            record.warned_of.clear();
            record.stopped_by.clear();
        });
    }

    void operator()(const effect::PrepareNextRun& next) const {
        if (job.batch_flag != 0) {
            append_to_log();
            environment_of(job).set(interruption_variable, next.interruption);
            edit_record([&](JobRecord& record) {
                record.is_restarting = !next.interruption.empty() && job.details->requeue != 0;
            });
        }
    }

    void operator()(const effect::CorrectExit& exit) const {
        using To = effect::CorrectExit::To;
        const uint32_t ended = exit.state == To::preempted   ? JOB_PREEMPTED
                               : exit.state == To::cancelled ? JOB_CANCELLED
                                                             : JOB_NODE_FAIL;
        slurm::set_job_state(job, ended | (job.job_state & JOB_STATE_FLAGS));
        if (job.exit_code == 0) {
            job.exit_code = W_EXITCODE(interrupted_status, 0);
        }
        job.state_reason = ended == JOB_NODE_FAIL ? FAIL_DOWN_NODE : WAIT_NO_REASON;
        // afterok on a whole array goes by this, once the task's own record has been purged.
        job_record_t* array = job.array_job_id != 0 ? find_job_record(job.array_job_id) : nullptr;
        if (array != nullptr && array->array_recs != nullptr && !IS_JOB_REQUEUED((&job))) {
            array->array_recs->max_exit_code =
                std::max(array->array_recs->max_exit_code, job.exit_code);
        }
        jobacct_storage_g_job_complete(acct_db_conn, &job);
    }

    void operator()(const effect::SetReason& reason) const { assign(job.state_desc, reason.text); }

    void operator()(const effect::SetRequeueable& set) const {
        job.details->requeue = set.is_requeueable ? 1 : 0;
    }

    void operator()(const effect::RestoreCounters& restore) const {
        job.restart_cnt = restore.counters.restarts;
        job.details->open_mode = restore.counters.open_mode;
        environment_of(job).set(interruption_variable, restore.counters.interruption);
    }

    void operator()(const effect::RequeueOnExit&) const { slurm::set_job_flag(job, JOB_REQUEUE); }

    void operator()(const effect::Requeue& requeue) const {
        if (job_requeue(0, job.job_id, nullptr, false, 0) == SLURM_SUCCESS) {
            for (const job_record_t* component : components_of(job)) {
                state.handle(event::JobRequeued{component->job_id, requeue.cause});
            }
        }
    }

    void operator()(const effect::FinishRequeue&) const { batch_requeue_fini(&job); }

    void operator()(const effect::AllowRestart& restart) const {
        slurm::note_early_restart(job);
        edit_record([](JobRecord& record) { record.is_restarting = false; });
        job.next_step_id = restart.first_step;
        job.details->begin_time = to_time_t(restart.at);
        last_job_update = time(nullptr);
        // time() may lag a tick behind our clock.
        Controller::get().thread().sched_trigger().schedule_by(restart.at + Duration(50));
    }

    void operator()(const effect::Hold& hold) const {
        if (!IS_JOB_PENDING((&job))) {
            return;
        }
        for (job_record_t* component : components_of(job)) {
            component->priority = 0;
            component->direct_set_prio = 1;
            component->state_reason = WAIT_HELD_USER;
            assign(component->state_desc, hold.cause);
        }
    }

    void operator()(const effect::ReleaseHold&) const {
        job.direct_set_prio = 0;
        job.state_reason = WAIT_NO_REASON;
        assign(job.state_desc, "");
        set_job_prio(&job);
        append_to_log();
    }

    /// Slurm's agent sets the job's time_last_active if the client answers.
    void operator()(const effect::PingClient&) const {
        auto* request = static_cast<agent_arg_t*>(xmalloc(sizeof(agent_arg_t)));
        auto* message = static_cast<srun_ping_msg_t*>(xmalloc(sizeof(srun_ping_msg_t)));
        message->job_id = job.job_id;
        request->addr = static_cast<slurm_addr_t*>(xmalloc(sizeof(slurm_addr_t)));
        slurm_set_addr(request->addr, job.other_port, job.resp_host);
        request->node_count = 1;
        request->hostlist = hostlist_create(job.alloc_node);
        request->msg_type = SRUN_PING;
        request->msg_args = message;
        request->protocol_version =
            std::min<uint16_t>(job.start_protocol_ver, SLURM_PROTOCOL_VERSION);
#if SLICES_SLURM_AT_LEAST(25, 5)
        request->tls_cert = xstrdup(job.alloc_tls_cert);
#endif
        set_agent_arg_r_uid(request, job.user_id);
        agent_queue_request(request);
    }

    void operator()(const effect::RecordOrders& orders) const {
        edit_record([&](JobRecord& record) {
            record.slice_ids = orders.slice_ids;
            record.is_queued = !orders.slice_ids.empty();
        });
        set_wait(job,
                 state.table.is_queued(job.job_id) ? wait_of_queued(state.table, job.job_id) : "",
                 false);
    }

    void operator()(const effect::GiveBackHosts& give_back) const {
        slurm_info("slices: job %u is pending again, because %s", job.job_id,
                   give_back.cause.c_str());
        // Nothing has happened that its user asked to be told of.
        const auto mail_type = std::exchange(job.mail_type, 0);
        job_array_struct_t* array = array_of(job);
        const auto array_flags = array != nullptr ? array->array_flags : 0;
        job_requeue(0, job.job_id, nullptr, false, 0);
        job.mail_type = mail_type;
        if (array != nullptr) {
            array->array_flags = array_flags;
        }
    }

    void operator()(const effect::KeepAge& age) const {
        job.details->accrue_time = to_time_t(age.aged_from);
    }

    void operator()(const effect::Cancel&) const {
        if (IS_JOB_PENDING((&job))) {
            job_signal(&job, SIGKILL, 0, 0, false);
        }
    }

    void operator()(const effect::ShortenLimit& shorten) const {
        const auto minutes = static_cast<uint32_t>(shorten.by / std::chrono::minutes(1));
        if (job.time_limit != NO_VAL && job.time_limit != INFINITE) {
            job.time_limit -= std::min(minutes, job.time_limit - 1);
            job.time_min = std::min(job.time_min, job.time_limit);
        }
    }

    void operator()(const effect::LowerLimit& lower) const {
        if (const auto minutes = static_cast<uint32_t>(lower.by.count());
            is_running() && job.time_limit > minutes) {
            const uint32_t limit = std::min<uint32_t>(job.time_limit, YEAR_MINUTES) - minutes;
            slurm_info("slices: job %u has %u minutes, for which its budget pays", job.job_id,
                       limit);
            acct_policy_alter_job(&job, limit);
            job.time_limit = limit;
            job.end_time -= Seconds(lower.by).count();
            last_job_update = time(nullptr);
        }
    }

    void operator()(const effect::Expedite& expedite) const {
        set_expedited(job, expedite.is_first, expedite.own_priority);
    }

    void operator()(const effect::RecordEarlyLosses& losses) const {
        edit_record([&](JobRecord& record) { record.early_losses = losses.count; });
    }

    void operator()(const effect::RecordOldTasks& tasks) const {
        edit_record([&](JobRecord& record) { record.has_old_tasks = tasks.may_run; });
    }

    void operator()(const effect::End& end) const {
        if (is_running()) {
            slurm_info("slices: ending job %u, because %s", job.job_id, end.cause.c_str());
            for (job_record_t* component : components_of(job)) {
                job_signal(component, SIGKILL, 0, 0, false);
                assign(component->state_desc, end.cause);
            }
        }
    }

    void operator()(const effect::RecordStop& stop) const {
        edit_record([&](JobRecord& record) {
            record.stopped_by = stop.by;
            record.stop_at = stop.at;
        });
        schedule_job_save();
    }

    void operator()(const effect::RecordHistory& record) const {
        assign(job.admin_comment, record.history->put_in(text_of(job.admin_comment)));
        // Without bf_continue, backfill starts over whenever this time changes.
        if (record.is_news) {
            last_job_update = time(nullptr);
        }
    }

    void operator()(const effect::EndAbandoned&) const {
        if (is_running()) {
            slurm_info("slices: ending job %u, whose srun or salloc does not answer", job.job_id);
            job_signal(&job, SIGKILL, 0, 0, false);
            job.state_reason = FAIL_INACTIVE_LIMIT;
        }
    }
};

} // namespace

void apply(const effect::OnJob& effect, ControllerState& state) {
    if (job_record_t* job = find_job_record(effect.job);
        job != nullptr && job->details != nullptr) {
        std::visit(JobApplier{*job, state}, effect.action);
    } else if (std::holds_alternative<effect::Launch>(effect.action)) {
        state.handle(event::JobLaunched{effect.job});
    }
}

void apply(const effect::Evict& eviction, const Hosts& hosts) {
    const auto for_each_node_of = [&](JobId id, const auto& among, const auto& act) {
        for (const HostIndex host : among) {
            node_record_t& node = hosts.node(*eviction.set, host);
            if (job_record_t* job = running_job(id);
                job != nullptr && bit_test(job->node_bitmap, node.index) != 0) {
                act(*job, node);
            }
        }
    };
    const auto kill = [](job_record_t&, node_record_t& node) {
        kill_running_job_by_node_name(node.name);
    };
    // Slurm would name only one host to srun, which would wait to hear from the rest: for ever, or
    // in a batch job for KillWait. All jobs are told first, since killing one kills every other on
    // that node. A batch job's srun is to outlast its live hosts, or they retry for two seconds.
    for (const JobId id : eviction.jobs) {
        const job_record_t* job = running_job(id);
        const bool only_halted = job != nullptr && job->batch_flag != 0 && !eviction.halted.empty();
        for_each_node_of(id, only_halted ? eviction.halted : eviction.hosts,
                         slurm::tell_sruns_of_failed_node);
    }
    for (const JobId id : eviction.jobs) {
        for_each_node_of(id, eviction.halted, kill);
        for_each_node_of(id, eviction.hosts, kill);
        if (job_record_t* job = find_job_record(id); job != nullptr && IS_JOB_FINISHED(job)) {
            assign(job->state_desc, eviction.cause);
        }
    }
}

} // namespace slices
