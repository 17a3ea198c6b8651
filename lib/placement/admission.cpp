#include "placement/admission_steps.hpp"

#include "base/text.hpp"
#include "placement/terms.hpp"

#include <algorithm>

namespace slices {
namespace {

/// The limit that the job would have on the set's hosts.
Seconds time_limit_on(const NodeSet& set, const Submission& submission) {
    const auto partition = std::ranges::find_if(submission.partitions, [&](const Partition& each) {
        return std::ranges::count(each.sets, &set) > 0;
    });
    return submission.time_limit.value_or(
        partition != submission.partitions.end() ? partition->default_time : Seconds(0));
}

/// Whether Slurm may find the job nodes that are none of our concern.
bool reaches_other_nodes(const Submission& submission) {
    return submission.partitions.empty() ||
           std::ranges::any_of(submission.partitions, [](const Partition& partition) {
               return partition.has_other_nodes || partition.sets.empty();
           });
}

std::vector<const NodeSet*> sets_of(const Submission& submission) {
    std::vector<const NodeSet*> sets;
    for (const Partition& partition : submission.partitions) {
        sets.insert(sets.end(), partition.sets.begin(), partition.sets.end());
    }
    return sets;
}

} // namespace

Result<Admission> admit(const Config& config, const Layout& layout, const Submission& submission) {
    return std::holds_alternative<TpuRequest>(layout.hardware)
               ? admit_slices(config, layout, submission)
               : admit_nodes(config, layout, submission);
}

Result<> admit_without_layout(const Submission& submission) {
    if (reaches_other_nodes(submission)) {
        return {};
    }
    auto sets = sets_of(submission);
    const NodeSet& first = *sets.front();
    std::erase_if(sets, [](const NodeSet* set) { return !takes_plain_jobs(*set); });
    if (sets.empty()) {
        return refuse("partition {} makes a slice for each job, so the job must say which; add "
                      "--layout={}, or choose another partition",
                      submission.partitions.front().name,
                      first.topology.value_or(host_type(first)).text());
    }
    return keep_lasting(sets, submission, std::nullopt);
}

Result<> admit_time_limit(const Submission& submission, std::optional<Capacity> capacity) {
    auto sets = sets_of(submission);
    return reaches_other_nodes(submission) ? Result<>() : keep_lasting(sets, submission, capacity);
}

Result<Admission> about_layout(const Submission& submission, Result<Admission> admission) {
    if (!admission) {
        return refuse("layout {}: {}", submission.layout, admission.error().message);
    }
    return admission;
}

tl::unexpected<Error> served_elsewhere(const Submission& submission,
                                       std::vector<std::string> partitions) {
    if (!submission.required_nodes.empty()) {
        return refuse("the nodes named cannot serve it; leave {} out",
                      submission.names_partitions ? "-w and -p" : "-w");
    }
    for (std::string& name : partitions) {
        name.insert(0, "-p ");
    }
    return refuse("the partition cannot serve it; leave -p out{}{}",
                  partitions.empty() ? "" : ", or use ", either(partitions));
}

Result<> check_tasks(const Submission& submission, std::uint32_t nodes) {
    if (!submission.tasks) {
        return {};
    }
    const std::uint32_t tasks = *submission.tasks;
    const std::uint64_t room = std::uint64_t{submission.tasks_per_node.value_or(tasks)} * nodes;
    if (!submission.nodes && tasks == submission.tasks_per_node && nodes > 1) {
        return refuse("Slurm counts the tasks of --ntasks-per-node before it knows the hosts; "
                      "add -N {}",
                      nodes);
    }
    if (tasks < nodes) {
        return refuse("{} cannot cover its {}; leave out -n, or use -n {}", counted(tasks, "task"),
                      counted(nodes, "host"), nodes);
    }
    if (tasks > room) {
        return refuse("{} at {} a host do not fit on its {}; leave out -n, or use -n {}",
                      counted(tasks, "task"), *submission.tasks_per_node, counted(nodes, "host"),
                      room);
    }
    return {};
}

Result<> keep_lasting(std::vector<const NodeSet*>& sets, const Submission& submission,
                      std::optional<Capacity> capacity) {
    Result<> refusal;
    std::erase_if(sets, [&](const NodeSet* set) {
        const auto term = check_term(*set, capacity, time_limit_on(*set, submission));
        refusal = refusal ? term : refusal;
        return !term;
    });
    return sets.empty() ? refusal : Result<>();
}

void keep_those_that_take_the_job(std::vector<Partition>& partitions) {
    if (std::ranges::any_of(partitions, &Partition::takes_the_job)) {
        std::erase_if(partitions, [](const Partition& each) { return !each.takes_the_job; });
    }
}

std::vector<std::string> names_of(const std::vector<Partition>& partitions) {
    std::vector<std::string> names;
    std::ranges::transform(partitions, std::back_inserter(names), &Partition::name);
    return names;
}

std::string capacities_of(const NodeSet& set) {
    std::vector<std::string> kinds;
    kinds.reserve(set.capacity.size());
    for (const Capacity capacity : set.capacity) {
        kinds.emplace_back(name_of(capacity));
    }
    return either(kinds);
}

void add_once(std::vector<std::string>& list, std::string text) {
    if (std::ranges::find(list, text) == list.end()) {
        list.push_back(std::move(text));
    }
}

} // namespace slices
