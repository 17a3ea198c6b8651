#include "base/text.hpp"
#include "sched/waiting.hpp"
#include "state/old_tasks.hpp"
#include "state/queue.hpp"

#include "slurm/controller/claims.hpp"
#include "slurm/controller/jobs.hpp"
#include "slurm/controller/waits.hpp"

namespace slices {
namespace {

std::vector<Availability> availability(const Hosts& hosts, const NodeSet& set, bitstr_t* allowed) {
    std::vector<Availability> all;
    all.reserve(set.hosts);
    for (HostIndex host = 0; host < set.hosts; ++host) {
        if (!hosts.has(set, host)) {
            all.push_back(Availability::out_of_service);
            continue;
        }
        const int node = hosts.nodes_of(set)[host];
        // Slurm calls the nodes of a suspended job idle.
        const bool is_idle =
            bit_test(idle_node_bitmap, node) != 0 && node_record_table_ptr[node]->sus_job_cnt == 0;
        all.push_back(bit_test(avail_node_bitmap, node) == 0    ? Availability::out_of_service
                      : is_idle && bit_test(allowed, node) != 0 ? Availability::free
                                                                : Availability::taken);
    }
    return all;
}

Wait wait_for_slices(const ControllerState* state, job_record_t& job, Time now) {
    if (state == nullptr) {
        return {"slices.conf is broken; see sslice check"};
    }
    const auto request = admitted_request(job);
    if (!request) {
        return {"its layout cannot be read"};
    }
    const Bitmap allowed = partition_nodes(job);
    const auto sets = state->sets_among(allowed.get());
    bit_and(allowed.get(), slurm::unreserved_nodes(job).get());
    if (job.details->exc_node_bitmap != nullptr) {
        bit_and_not(allowed.get(), job.details->exc_node_bitmap);
    }
    withhold_kept_hosts(*state, job, allowed.get());
    Wait all;
    for (const NodeSet* set : sets) {
        if (requires_nodes_outside(job, *set, state->hosts)) {
            continue;
        }
        const Wait wait = why_waiting(state->table.pool_of(*set), *request, requester_of(job),
                                      availability(state->hosts, *set, allowed.get()),
                                      state->hosts.listed(*set, job.details->req_node_bitmap), now);
        all.append(wait.text);
        all.is_reason = all.is_reason || wait.is_reason;
    }
    return all;
}

/// The node sets that are closed to a job. They are its reason if it can use no other nodes.
Wait wait_for_closed_sets(const ControllerState& state, const job_record_t& job, Time now) {
    const Bitmap nodes = partition_nodes(job);
    const JobTerms terms = terms_of(job);
    Wait all{.is_reason = bit_super_set(nodes.get(), state.hosts.all()) != 0};
    for (const NodeSet* set : state.sets_among(nodes.get())) {
        const Wait wait =
            why_closed(state.table.pool_of(*set), terms.limits, terms.time_limit, now);
        all.append(wait.text);
        all.is_reason = all.is_reason && wait.is_reason;
    }
    all.is_reason = all.is_reason && !all.text.empty();
    return all;
}

} // namespace

void explain_waits(const ControllerState* state, const SchedTrigger& sched_trigger,
                   const std::vector<job_record_t*>& jobs, Time now) {
    if (jobs.empty()) {
        return;
    }
    // Slurm usually gives the reason Resources only to the first job of each partition. These
    // limits bound how long the locks are held when it does not, or when a closed set has a queue.
    int first_left = 50;
    int queued_left =
        state != nullptr && std::ranges::any_of(state->table.pools(), may_be_closed) ? 200 : 0;
    const bool has_closed_sets = queued_left > 0;
    for (job_record_t* job : jobs) {
        const bool is_too_costly = state != nullptr && state->cost_waits.contains(job->job_id);
        // The slice table explains the wait of a job that already has its hosts.
        if (IS_JOB_RUNNING(job) || job->details == nullptr ||
            (job->admin_comment == nullptr && !has_closed_sets && !is_too_costly)) {
            continue;
        }
        if (const std::string old =
                state != nullptr ? wait_for_old_tasks(state->table, job->job_id) : "";
            !old.empty() && IS_JOB_PENDING(job) && job->priority != 0) {
            set_wait(*job, old, true);
            continue;
        }
        if (is_too_costly || (state != nullptr && state->table.is_queued(job->job_id))) {
            // Any other reason, such as a limit, is Slurm's to give.
            const auto reason = job->state_reason;
            set_wait(*job,
                     is_too_costly ? state->cost_waits.at(job->job_id)
                                   : wait_of_queued(state->table, job->job_id),
                     reason == WAIT_NO_REASON || reason == WAIT_RESOURCES ||
                         reason == WAIT_PRIORITY || reason == WAIT_TIME ||
                         reason == WAIT_NODE_NOT_AVAIL);
            continue;
        }
        const bool is_first = IS_JOB_PENDING(job) && (job->state_reason == WAIT_RESOURCES ||
                                                      job->state_reason == WAIT_NODE_NOT_AVAIL);
        const bool is_queued =
            is_first || (IS_JOB_PENDING(job) && job->state_reason == WAIT_PRIORITY);
        Wait wait;
        if (is_first && first_left <= 0 && queued_left <= 0) {
            continue;
        }
        if (is_first && has_tpu_layout(*job)) {
            if (first_left-- <= 0) {
                continue;
            }
            wait = sched_trigger.is_delayed(job->job_id, now)
                       ? Wait{"waiting briefly for a slice that is already up, which an epilog may "
                              "still hold"}
                       : wait_for_slices(state, *job, now);
        } else if (is_queued && queued_left-- > 0) {
            wait = wait_for_closed_sets(*state, *job, now);
        }
        if (!wait.text.empty() || JobRecord::says_why(text_of(job->admin_comment))) {
            set_wait(*job, wait.text, wait.is_reason);
        }
    }
}

} // namespace slices
