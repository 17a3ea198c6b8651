#include "slurm/controller/cost_limits.hpp"

#include "state/budgets.hpp"

#include "slurm/controller/jobs.hpp"

namespace slices {
namespace {

/// The job may get any alternative that the set serves, so the largest counts.
Demand least_demand(const job_record_t& job, const NodeSet& set, uint32_t least_nodes) {
    Demand demand{terms_of(job), &set, hosts_needed(job, set, least_nodes)};
    if (const auto request = has_tpu_layout(job) ? admitted_request(job) : nullptr) {
        demand.hosts = 0;
        for (const Request::Option& option : request->options) {
            if (can_serve(set, option.spec, option.least, request->limits)) {
                demand.hosts = std::max(demand.hosts, option.least_hosts());
            }
        }
    }
    return demand;
}

/// A heterogeneous job of which only a part could be paid for would start and be undone for ever.
std::vector<Demand> demands_of_other_components(const ControllerState& state, job_record_t& job) {
    std::vector<Demand> demands;
    for (const job_record_t* other : components_of(job)) {
        if (other == &job || !IS_JOB_PENDING(other) || other->details == nullptr) {
            continue;
        }
        if (const auto sets = state.sets_among(partition_nodes(*other).get());
            !sets.empty() && admitted_request(*other)) {
            demands.push_back(least_demand(*other, *sets.front(), other->details->min_nodes));
        }
    }
    return demands;
}

} // namespace

bool withhold_costly_sets(ControllerState& state, job_record_t& job, uint32_t least_nodes,
                          bitstr_t* nodes) {
    if (!has_cost_limits(state.table, admitted_request(job).get())) {
        return true;
    }
    std::vector<Demand> demands = demands_of_other_components(state, job);
    demands.emplace_back();
    // All its nodes, so that the reason is the same while some of them are busy.
    const Bitmap open = partition_nodes(job);
    std::string why;
    for (const NodeSet* set : state.sets_among(open.get())) {
        demands.back() = least_demand(job, *set, least_nodes);
        std::string own = why_too_costly(state.table, state.cluster, demands, wall_clock());
        if (!own.empty() || demands.back().hosts == 0) {
            bit_and_not(open.get(), state.hosts.all_of(*set));
            bit_and_not(nodes, state.hosts.all_of(*set));
        }
        why = why.empty() ? std::move(own) : why;
    }
    if (why.empty() || bit_ffs(open.get()) >= 0) {
        state.cost_waits.erase(job.job_id);
        return true;
    }
    state.cost_waits[job.job_id] = std::move(why);
    return false;
}

uint32_t most_affordable_nodes(const ControllerState& state, job_record_t& job, uint32_t most,
                               bitstr_t* nodes) {
    if (!has_cost_limits(state.table, admitted_request(job).get())) {
        return most;
    }
    const JobTerms terms = terms_of(job);
    uint32_t least = job.details->min_nodes;
    for (const NodeSet* set : state.sets_among(nodes)) {
        least = std::max(least, least_demand(job, *set, job.details->min_nodes).hosts);
        const uint32_t room = std::min(most, set->hosts);
        if (const auto hosts =
                affordable_hosts(state.table, state.cluster, {terms, set, room}, wall_clock());
            hosts < room) {
            most = hosts;
        }
    }
    return std::max(most, least);
}

} // namespace slices
