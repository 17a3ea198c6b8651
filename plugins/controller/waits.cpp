#include "base/text.hpp"
#include "placement/waiting.hpp"

#include "controller/jobs.hpp"
#include "controller/waits.hpp"

namespace slices {
namespace {

std::vector<Availability> availability(const Hosts& hosts, const NodeSet& set, bitstr_t* allowed) {
    std::vector<Availability> all;
    all.reserve(set.hosts);
    for (const int node : hosts.nodes_of(set)) {
        // Slurm calls the nodes of a suspended job idle.
        const bool is_idle =
            bit_test(idle_node_bitmap, node) != 0 && node_record_table_ptr[node]->sus_job_cnt == 0;
        all.push_back(bit_test(avail_node_bitmap, node) == 0    ? Availability::out_of_service
                      : is_idle && bit_test(allowed, node) != 0 ? Availability::free
                                                                : Availability::taken);
    }
    return all;
}

Wait wait_of(const Site* site, job_record_t& job, Time now) {
    if (site == nullptr) {
        return {"slices.conf is broken; see sslice check"};
    }
    const auto demand = demand_of(job);
    if (!demand) {
        return {"its layout cannot be read"};
    }
    const Bitmap allowed(bit_alloc(node_record_count));
    for (const part_record_t* partition : partitions_of(job)) {
        if (partition->node_bitmap != nullptr) {
            bit_or(allowed.get(), partition->node_bitmap);
        }
    }
    const auto sets = site->sets_among(allowed.get());
    bit_and(allowed.get(), slurm::unreserved_nodes(job).get());
    if (job.details->exc_node_bitmap != nullptr) {
        bit_and_not(allowed.get(), job.details->exc_node_bitmap);
    }
    Wait all;
    for (const NodeSet* set : sets) {
        const auto here = demand_in(*set, *demand, job, site->hosts);
        const Wait wait = here ? why_waiting(site->ledger.pool_of(*set), *here,
                                             availability(site->hosts, *set, allowed.get()), now)
                               : Wait();
        all.words += all.words.empty() || wait.words.empty() ? wait.words : "; " + wait.words;
        all.fragmented = all.fragmented || wait.fragmented;
    }
    return all;
}

} // namespace

void explain_waits(const Site* site, const Keeper& keeper, Time now) {
    // Slurm gives this reason only to the first in each partition's line, as a rule. The limit
    // keeps the exceptions from holding its locks for long.
    int allowance = 50;
    for (job_record_t* job : items_of<job_record_t>(job_list)) {
        // What a job that has its hosts waits for is the ledger's to say.
        if (job->admin_comment == nullptr || IS_JOB_RUNNING(job) || job->details == nullptr) {
            continue;
        }
        if (IS_JOB_PENDING(job) &&
            (job->state_reason == WAIT_RESOURCES || job->state_reason == WAIT_NODE_NOT_AVAIL)) {
            if (allowance > 0 && has_layout(*job)) {
                --allowance;
                const Wait wait = keeper.is_delayed(job->job_id, now)
                                      ? Wait{"waiting briefly for a slice that is already up, "
                                             "which an epilog may still hold"}
                                      : wait_of(site, *job, now);
                set_wait(*job, wait.words, wait.fragmented);
            }
        } else if (JobRecord::says_why(job->admin_comment)) {
            set_wait(*job, "", false);
        }
    }
}

} // namespace slices
