#include "state/queue.hpp"

#include "slurm/controller/bypass.hpp"
#include "slurm/controller/controller_state.hpp"
#include "slurm/controller/jobs.hpp"

namespace slices {
namespace {

/// Meanwhile a job behind a skipped one could take a slice that has just come free.
constexpr Seconds longest_skip{3};

/// The `blocking` jobs, and the queued jobs that would get the same answer as one of them.
std::set<JobId> with_their_like(const SliceTable& table, const std::set<JobId>& blocking) {
    const auto kind_of = [&](JobId id) {
        const Allocation& allocation = table.allocations().at(id);
        const JobTerms& terms = allocation.terms;
        return std::tuple(std::string_view(terms.layout), terms.user, terms.time_limit,
                          std::string_view(allocation.slices.front()->node_set),
                          allocation.slices.size());
    };
    std::set<decltype(kind_of(0))> kinds;
    for (const JobId id : blocking) {
        if (table.is_queued(id)) {
            kinds.insert(kind_of(id));
        }
    }
    std::set<JobId> jobs = blocking;
    for (const JobId id : table.queued()) {
        if (!table.allocations().at(id).granted_at && kinds.contains(kind_of(id))) {
            jobs.insert(id);
        }
    }
    return jobs;
}

/// The pending jobs that would be refused for their cost as one of the `blocking` jobs was.
std::set<JobId> as_costly_as(const ControllerState& state, const std::set<JobId>& blocking) {
    const auto kind_of = [](const job_record_t& job) {
        return std::tuple(job.user_id, text_of(job.account), text_of(job.partition), job.time_limit,
                          job.details->min_nodes, admitted_request(job));
    };
    std::set<decltype(kind_of(std::declval<job_record_t>()))> kinds;
    for (const job_record_t* job : jobs_by_id({blocking.begin(), blocking.end()})) {
        if (state.cost_waits.contains(job->job_id) && job->details != nullptr) {
            kinds.insert(kind_of(*job));
        }
    }
    std::set<JobId> jobs;
    for (const job_record_t* job :
         kinds.empty() ? std::vector<job_record_t*>() : items_of<job_record_t>(job_list)) {
        if (IS_JOB_PENDING(job) && job->details != nullptr && job->restart_cnt == 0 &&
            !state.table.is_queued(job->job_id) && kinds.contains(kind_of(*job))) {
            jobs.insert(job->job_id);
        }
    }
    return jobs;
}

bool has_others_waiting(const std::set<JobId>& jobs, time_t now) {
    return std::ranges::any_of(items_of<job_record_t>(job_list), [&](const job_record_t* job) {
        return IS_JOB_PENDING(job) && job->priority != 0 && job->details != nullptr &&
               job->details->begin_time <= now && !jobs.contains(job->job_id);
    });
}

} // namespace

void Bypass::restore() {
    for (const auto& [id, skipped] : std::exchange(skipped_, {})) {
        if (job_record_t* job = find_job_record(id); job != nullptr && IS_JOB_PENDING(job) &&
                                                     job->details != nullptr &&
                                                     job->details->begin_time == skipped.moved_to) {
            job->details->begin_time = skipped.begin_time;
            if (job->state_reason == WAIT_TIME) {
                job->state_reason = WAIT_RESOURCES;
            }
        }
    }
}

bool Bypass::advance(const ControllerState& state, SchedTrigger& trigger, Time now) {
    const SliceTable& table = state.table;
    const std::set<JobId> blocking = std::exchange(blocking_, {});
    if (!skipped_.empty()) {
        const bool has_news = std::ranges::any_of(skipped_, [&](const auto& entry) {
            return table.is_queued(entry.first) &&
                   table.allocations().at(entry.first).granted_at >= since_;
        });
        if (has_news || std::chrono::abs(now - since_) > longest_skip ||
            (blocking.empty() && slurmctld_diag_stats.schedule_cycle_counter != passes_)) {
            restore();
            if (has_news) {
                trigger.schedule_by(now);
            }
            return false;
        }
    }
    std::set<JobId> jobs = blocking.empty() ? blocking : with_their_like(table, blocking);
    jobs.merge(as_costly_as(state, blocking));
    if (jobs.empty() || !has_others_waiting(jobs, to_time_t(now))) {
        return !skipped_.empty();
    }
    since_ = skipped_.empty() ? now : since_;
    // Should slurmctld stop before this is undone, the job is only a little late.
    const time_t later = to_time_t(since_ + longest_skip) + 2;
    for (job_record_t* job : jobs_by_id({jobs.begin(), jobs.end()})) {
        if (IS_JOB_PENDING(job) && job->details != nullptr &&
            job->details->begin_time <= to_time_t(now)) {
            skipped_[job->job_id] = {std::exchange(job->details->begin_time, later), later};
        }
    }
    passes_ = slurmctld_diag_stats.schedule_cycle_counter;
    trigger.schedule_by(now);
    return true;
}

} // namespace slices
