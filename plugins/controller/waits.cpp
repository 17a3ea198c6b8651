#include "base/text.hpp"
#include "placement/waiting.hpp"

#include <map>

#include "controller/jobs.hpp"
#include "controller/waits.hpp"

namespace slices {
namespace {

Wait wait_of(const Site* site, const job_record_t& job, Time now) {
    if (site == nullptr) {
        return {"slices.conf is broken; see sslice check"};
    }
    const auto demand = demand_of(job);
    if (!demand) {
        return {"its layout cannot be read"};
    }
    const Bitmap free(bit_alloc(node_record_count));
    for (const part_record_t* partition : partitions_of(job)) {
        if (partition->node_bitmap != nullptr) {
            bit_or(free.get(), partition->node_bitmap);
        }
    }
    const auto sets = site->sets_among(free.get());
    bit_and(free.get(), avail_node_bitmap);
    bit_and(free.get(), idle_node_bitmap);
    if (job.details->exc_node_bitmap != nullptr) {
        bit_and_not(free.get(), job.details->exc_node_bitmap);
    }
    Wait all;
    for (const NodeSet* set : sets) {
        const auto here = demand_in(*set, *demand, job, site->hosts);
        const Wait wait = here ? why_waiting(site->ledger.pool_of(*set), *here,
                                             site->hosts.flagged(*set, free.get()), now)
                               : Wait();
        all.words += all.words.empty() || wait.words.empty() ? wait.words : "; " + wait.words;
        all.fragmented = all.fragmented || wait.fragmented;
    }
    return all;
}

} // namespace

void explain_waits(const Site* site, Time now) {
    // Slurm gives this reason only to the first in each partition's line, as a rule. The limit
    // keeps the exceptions from holding its locks for long.
    int allowance = 50;
    for (job_record_t* job : items_of<job_record_t>(job_list)) {
        if (job->admin_comment == nullptr || !IS_JOB_PENDING(job) || job->details == nullptr) {
            continue;
        }
        if (job->state_reason == WAIT_RESOURCES || job->state_reason == WAIT_NODE_NOT_AVAIL) {
            if (allowance > 0 && has_layout(*job)) {
                --allowance;
                const Wait wait = wait_of(site, *job, now);
                set_wait(*job, wait.words, wait.fragmented);
            }
        } else if (JobRecord::says_why(job->admin_comment)) {
            set_wait(*job, "", false);
        }
    }
}

} // namespace slices
