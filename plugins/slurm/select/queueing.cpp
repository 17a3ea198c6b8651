#include "slurm/select/queueing.hpp"
#include "slurm/controller/claims.hpp"

namespace slices::select {
namespace {

/// As it starts a job, Slurm may cut its time limit towards --time-min, and mails its user. A
/// requeue undoes neither. An array's next task has no id of its own until it starts.
bool is_harmed_by_false_start(const job_record_t& job) {
    return array_of(job) == nullptr && (job.time_min != 0 || (job.mail_type & MAIL_JOB_BEGIN) != 0);
}

} // namespace

bool is_queued_from_the_start(const ControllerState& state, job_record_t& job, bool has_extras) {
    // Slurm checks a job's size against its limits only after selection.
    return (job.batch_flag == 0 || is_harmed_by_false_start(job) ||
            (has_extras && array_of(job) == nullptr)) &&
           !would_keep_hosts(state, job) &&
           acct_policy_job_runnable_post_select(&job, job.tres_req_cnt, false);
}

bool would_keep_hosts(const ControllerState& state, const job_record_t& job) {
    return job.het_job_id != 0 || must_keep_hosts(job) || !may_queue(state.table, terms_of(job));
}

Request within_limits(const JobTest& test, Request request) {
    for (Request::Option& option : request.options) {
        const std::uint32_t each = option.spec.hosts();
        option.least = std::clamp((test.min_nodes + each - 1) / each, option.least, option.most);
        option.most = std::clamp(test.max_nodes / each, option.least, option.most);
        while (option.most > option.least && test.mode != SELECT_MODE_TEST_ONLY &&
               !is_within_limits(*test.job, option.most * each)) {
            --option.most;
        }
    }
    return request;
}

bool is_throttled(const ControllerState& state, const job_record_t& job) {
    const job_array_struct_t* array = state.table.queued().empty() ? nullptr : array_of(job);
    if (array == nullptr || array->max_run_tasks == 0 || state.table.is_queued(job.job_id)) {
        return false;
    }
    const auto queued = std::ranges::count_if(state.table.queued(), [&](JobId id) {
        const job_record_t* other = find_job_record(id);
        return other != nullptr && other->array_job_id == job.array_job_id;
    });
    return array->tot_run_tasks + queued >= array->max_run_tasks;
}

std::uint32_t options_over_limits(const JobTest& test, const Request& request) {
    std::uint32_t bits = 0;
    for (std::size_t i = 0; request.options.size() > 1 && i < request.options.size(); ++i) {
        const std::uint32_t hosts = request.options[i].least_hosts();
        if (hosts > test.max_nodes || hosts < test.min_nodes ||
            (test.mode != SELECT_MODE_TEST_ONLY && hosts > test.job->details->min_nodes &&
             !is_within_limits(*test.job, hosts))) {
            bits |= 1U << i;
        }
    }
    return bits;
}

int keep_pending(const job_record_t& job) {
    Controller::get().thread().note_blocking(job.job_id);
    return ESLURM_NODES_BUSY;
}

bool is_users_estimate(const job_record_t& job) {
    return (job.bit_flags & BACKFILL_TEST) == 0;
}

} // namespace slices::select
