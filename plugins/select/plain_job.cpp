#include "select/plain_job.hpp"
#include "controller/jobs.hpp"

namespace slices::select {
namespace {

/// Without slices.conf we cannot start a slice, but hosts that are up can still be used.
void withhold_powered_down(bitstr_t* nodes) {
    for (int index = 0; index < node_record_count; ++index) {
        const node_record_t* node = node_record_table_ptr[index];
        if (node != nullptr &&
            (IS_NODE_POWERED_DOWN(node) || IS_NODE_POWERING_UP(node) ||
             IS_NODE_POWERING_DOWN(node)) &&
            has_our_feature(node->features)) {
            bit_clear(nodes, index);
        }
    }
}

/// No job may power up part of a slice.
void withhold_unshared(const Site& site, const JobTest& test) {
    for (const NodeSet* set : site.sets_among(test.nodes)) {
        if (!takes_plain_jobs(*set)) {
            bit_and_not(test.nodes, site.hosts.all_of(*set));
        } else if (test.mode != SELECT_MODE_TEST_ONLY) {
            for (const HostIndex host : site.hosts.listed(*set, test.nodes)) {
                if (!site.ledger.is_shared_with(test.job->user_id, *set, host)) {
                    bit_clear(test.nodes, site.hosts.nodes_of(*set)[host]);
                }
            }
        }
    }
}

/// The nodes of each static slice on offer that has no job, the one least missed first.
std::vector<std::vector<int>> unspoilt_slices(const Site& site, const JobTest& test) {
    bitstr_t* required = test.job->details->req_node_bitmap;
    std::vector<std::vector<int>> slices;
    for (const NodeSet* set : site.sets_among(test.nodes)) {
        for (const Slice& slice : site.ledger.pool_of(*set).slices) {
            if (set->mode != NodeSet::Mode::fixed || !slice.jobs.empty()) {
                continue;
            }
            std::vector<int> nodes;
            for (const HostIndex host : slice.hosts) {
                const int node = site.hosts.nodes_of(*set)[host];
                if (bit_test(test.nodes, node) != 0 &&
                    (required == nullptr || bit_test(required, node) == 0)) {
                    nodes.push_back(node);
                }
            }
            // One with a host out of service, or that the job names, is spoilt either way.
            if (nodes.size() == slice.hosts.size()) {
                slices.push_back(std::move(nodes));
            }
        }
    }
    // Layout jobs fill a set from its first slice, so start at the last.
    std::ranges::sort(slices, {}, [](const std::vector<int>& nodes) {
        return std::pair(nodes.size(), -nodes.front());
    });
    return slices;
}

/// Offers cons_tres as few of the unspoilt slices as the job can do with.
int pack(const JobTest& test, const std::vector<std::vector<int>>& unspoilt) {
    const Bitmap offered(bit_copy(test.nodes));
    const auto try_with = [&](std::size_t count, SlurmList preemptable) {
        bit_copybits(test.nodes, offered.get());
        for (const auto& nodes : std::span(unspoilt).subspan(count)) {
            for (const int node : nodes) {
                bit_clear(test.nodes, node);
            }
        }
        JobTest narrowed = test;
        narrowed.preemptable = preemptable;
        // With a range of node counts, it is not to get fewer on our account.
        narrowed.min_nodes = count < unspoilt.size() ? test.req_nodes : test.min_nodes;
        return narrowed.ask_cons_tres();
    };

    // Most jobs need none or one, so the search doubles before it halves.
    std::size_t too_few = 0;
    std::size_t enough = 0;
    while (enough < unspoilt.size() && try_with(enough, nullptr) != SLURM_SUCCESS) {
        too_few = enough;
        enough = std::min(std::max<std::size_t>(1, 2 * enough), unspoilt.size());
    }
    if (enough < unspoilt.size() && enough <= too_few + 1) {
        return SLURM_SUCCESS;
    }
    while (enough > too_few + 1) {
        const std::size_t middle = (too_few + enough) / 2;
        (try_with(middle, nullptr) == SLURM_SUCCESS ? enough : too_few) = middle;
    }
    return try_with(enough, enough == unspoilt.size() ? test.preemptable : nullptr);
}

} // namespace

int test_plain_job(const Site* site, JobTest test) {
    if (site == nullptr && test.mode != SELECT_MODE_TEST_ONLY) {
        withhold_powered_down(test.nodes);
    }
    if (site == nullptr || bit_overlap_any(test.nodes, site->hosts.all()) == 0) {
        return test.ask_cons_tres();
    }
    withhold_unshared(*site, test);
    test.ignores_switches = bit_super_set(test.nodes, site->hosts.all()) != 0;
    return test.mode == SELECT_MODE_RUN_NOW ? pack(test, unspoilt_slices(*site, test))
                                            : test.ask_cons_tres();
}

bool begin_plain_job(Site& site, job_record_t& job) {
    const Time now = wall_clock();
    site.ledger.end(job.job_id, now);
    for (const NodeSet* set : site.sets_among(job.node_bitmap)) {
        site.ledger.share(lodger_of(job), *set, site.hosts.listed(*set, job.node_bitmap), now);
    }
    return true;
}

} // namespace slices::select
