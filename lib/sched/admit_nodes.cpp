// GPU and CPU layouts: parts of nodes, which may be the site's own. Once such a job has its
// partitions, its typed GRES and its share of CPUs and memory, it is an ordinary job to Slurm.
#include "sched/admission_steps.hpp"

#include "base/text.hpp"
#include "sched/gpu_counts.hpp"

#include <algorithm>
#include <cstdint>
#include <set>
#include <tuple>

namespace slices {
namespace {

using Partitions = std::vector<Partition>;

bool is_gpu(std::string_view gres) {
    return Gres::parse(gres).name == "gpu";
}

std::uint32_t nodes_in(const Partition& partition) {
    std::uint32_t nodes = 0;
    for (const NodeKind& kind : partition.kinds) {
        nodes += kind.nodes;
    }
    return nodes;
}

bool has_site_nodes(const Partitions& partitions) {
    return std::ranges::any_of(partitions, [](const Partition& partition) {
        return std::ranges::count(partition.kinds, nullptr, &NodeKind::set) > 0;
    });
}

/// Drops these kinds of node, and then the partitions that are left with too few nodes.
template <typename Predicate>
void drop_kinds(Partitions& partitions, const Submission& submission, std::uint32_t nodes,
                const Predicate& is_unfit) {
    for (Partition& partition : partitions) {
        const bool lost_some = std::erase_if(partition.kinds, is_unfit) > 0;
        // A job must have every node that it names, and its other nodes are not among the kinds.
        if (submission.required_nodes.empty() ? nodes_in(partition) < nodes : lost_some) {
            partition.kinds.clear();
        }
    }
    std::erase_if(partitions, [](const Partition& partition) { return partition.kinds.empty(); });
}

/// Smaller nodes first, and of one size those that are always up.
auto preference(const NodeKind& kind) {
    return std::tuple(kind.gpus(), kind.set != nullptr && kind.set->mode != NodeSet::Mode::fixed,
                      kind.set != nullptr ? kind.cpus : 0);
}

const NodeKind& best_kind(const Partition& partition) {
    return *std::ranges::min_element(partition.kinds, {}, preference);
}

/// A site may have many partitions over the same nodes, for purposes that we cannot know. So a GPU
/// job gets one of them only if it adds nodes, and a CPU job gets only the first. A partition that
/// is closed to some accounts or QOS may refuse the job, so its nodes do not count as reached.
void choose_partitions(const Config& config, Partitions& partitions, NodeRange nodes,
                       bool wants_gpus) {
    for (Partition& partition : partitions) {
        partition.takes_the_job = partition.takes_the_job &&
                                  nodes.least <= partition.job_nodes.most &&
                                  nodes.most >= partition.job_nodes.least;
    }
    drop_refusing_partitions(partitions);
    std::set<int> reached;
    std::erase_if(partitions, [&](const Partition& partition) {
        if (config.find_node_set(partition.name) != nullptr) {
            return false;
        }
        const bool may_add = wants_gpus || reached.empty();
        bool adds = false;
        for (const NodeKind& kind : partition.kinds) {
            const bool is_new = kind.set == nullptr && !reached.contains(kind.id);
            adds = adds || is_new;
            if (is_new && !partition.is_selective) {
                reached.insert(kind.id);
            }
        }
        return !may_add || !adds;
    });
    std::stable_sort(partitions.begin(), partitions.end(), [](const auto& one, const auto& other) {
        return preference(best_kind(one)) < preference(best_kind(other));
    });
}

/// Sets of our own that could serve it, whatever the job names.
std::vector<std::string> sets_that_serve(const Config& config, const Request& request) {
    std::vector<std::string> names;
    for (const NodeSet& set : config.node_sets) {
        NodeKind kind{.set = &set};
        if (set.gpu != nullptr) {
            kind.gres = {{"gpu", std::string(set.gpu->name), set.chips_per_host}};
        }
        if (set.family == nullptr && set.hosts >= request.preferred().least &&
            kind.suits(request)) {
            names.push_back(set.name);
        }
    }
    return names;
}

/// "gpu has 4 nodes with 2 GPUs each (spot)"
std::string describe_nodes(const Partition& partition, const NodeKind& kind, const Gres* gpus,
                           const SourceLimits& limits) {
    std::string terms = "the site's own";
    if (kind.set != nullptr) {
        terms = sources_text(*kind.set, limits) +
                (kind.set->machine->spot_only ? ", but never sold on demand" : "");
    }
    return fmt::format("{} has {}{} ({})", partition.name, counted(kind.nodes, "node"),
                       gpus != nullptr ? " with " + counted(gpus->count, "GPU") : "", terms);
}

/// Says what the cluster has instead, and the nearest request that it could serve.
tl::unexpected<Error> refuse_unserved_nodes(const Config& config, const Request& request,
                                            const Submission& submission) {
    if (submission.names_partitions || !submission.required_nodes.empty()) {
        return refuse_wrong_partition(submission, sets_that_serve(config, request));
    }
    const GpuModel* wanted = request.preferred().spec.gpu;
    std::vector<std::string> offers;
    std::vector<std::string> models;
    for (const Partition& partition : submission.partitions) {
        for (const NodeKind& kind : partition.kinds) {
            const Gres* gpus = wanted != nullptr ? kind.gpus_of(*wanted) : nullptr;
            if (wanted != nullptr ? gpus != nullptr : !kind.has_accelerators()) {
                add_once(offers, describe_nodes(partition, kind, gpus, request.limits));
            }
            for (const GpuModel& model : gpu_models()) {
                if (kind.gpus_of(model) != nullptr) {
                    add_once(models, std::string(model.name));
                }
            }
        }
    }
    if (!offers.empty()) {
        return refuse("no partition can ever serve it ({}): {}; ask for no more than one of those",
                      counted(request.preferred().least, "node"), join(offers, ", "));
    }
    if (wanted == nullptr) {
        return refuse("every node has accelerators; ask the admin for a node set with Type=cpu");
    }
    return refuse("no node has an {}; {}", wanted->title,
                  models.empty() ? "ask the admin for a GPU node set" : "try " + either(models));
}

/// The job's other options may name no accelerator but GPUs of the `model`, which may be null.
Result<> check_no_accelerators(const Submission& submission, const GpuModel* model) {
    for (const auto* list : {&submission.gres_per_node, &submission.gres_per_job,
                             &submission.gres_per_task_or_socket}) {
        for (const std::string& text : *list) {
            const Gres gres = Gres::parse(text);
            const bool is_ours = model != nullptr && gres.name == "gpu" &&
                                 (gres.type.empty() || gpu_model_of_type(gres.type) == model);
            if (!is_ours && (gres.name == "gpu" || gres.name == "tpu")) {
                return refuse("{} contradicts it; leave that out, or name it in the layout",
                              printable(text));
            }
        }
    }
    return {};
}

Result<> check_gpu_counts(const Submission& submission, const GpuLayout& gpus) {
    for (const std::string& gres : submission.gres_per_node) {
        if (is_gpu(gres) && Gres::parse(gres).count != gpus.per_host) {
            return refuse("{} for each node contradicts it, which has {} on each node; leave out "
                          "--gres and --gpus-per-node, or the count of the layout",
                          printable(gres), counted(gpus.per_host, "GPU"));
        }
    }
    const std::uint64_t total = std::uint64_t{gpus.per_host} * gpus.hosts;
    for (const std::string& gres : submission.gres_per_job) {
        if (is_gpu(gres) && Gres::parse(gres).count != total) {
            return refuse("{} for the job contradicts it, which has {}; leave out --gpus",
                          printable(gres), counted(total, "GPU"));
        }
    }
    return {};
}

/// The CPUs and memory that go with the job's GPUs. It is the smallest such share over all kinds of
/// node, so that the job never takes what the node's other GPUs need.
GpuShare share_among(const Partitions& partitions, const Submission& submission,
                     const GpuLayout& gpus, std::string type) {
    const NodeNeeds& needs = submission.needs;
    const std::uint32_t tasks =
        std::max({tasks_on_a_node(submission, gpus.hosts), submission.tasks_per_node.value_or(1),
                  submission.tasks_per_gpu * gpus.per_host,
                  submission.gpus_per_task != 0 ? gpus.per_host / submission.gpus_per_task : 1});
    GpuShare share{std::move(type), UINT32_MAX, UINT64_MAX, UINT32_MAX};
    bool leaves_threads = false;
    for (const Partition& partition : partitions) {
        for (const NodeKind& kind : partition.kinds) {
            // Slurm hands out whole cores, and counts only the threads that the job may use.
            const auto cores = kind.cpus / kind.threads_per_core * gpus.per_host / kind.gpus();
            const std::uint32_t threads = needs.threads_used(kind);
            const std::uint32_t cpus = std::max(cores * threads, 1U);
            const std::uint64_t memory = std::min(partition.max_memory_mib, kind.memory_mib);
            // With --ntasks-per-socket, Slurm gives a job no more CPUs than its tasks ask for.
            const bool fits = needs.memory_per_cpu * cpus <= memory && tasks <= cpus &&
                              needs.tasks_per_socket == 0;
            share.cpus = std::min(share.cpus, fits ? cpus : 0);
            share.cpus_per_task = std::min(share.cpus_per_task, fits ? cores / tasks * threads : 0);
            share.memory_mib = std::min(
                {share.memory_mib, memory,
                 std::max<std::uint64_t>(kind.memory_mib * gpus.per_host / kind.gpus(), 1)});
            leaves_threads = leaves_threads || threads < kind.threads_per_core ||
                             (threads > 1 && submission.has_one_task_per_core);
        }
    }
    (leaves_threads ? share.cpus : share.cpus_per_task) = 0;
    return share;
}

/// Whether the `most` largest of its nodes hold all of the job's tasks.
bool holds_tasks(const Partition& partition, const Submission& submission, std::uint32_t gpus,
                 std::uint32_t most) {
    std::vector<std::pair<std::uint64_t, std::uint32_t>> sizes;
    sizes.reserve(partition.kinds.size());
    for (const NodeKind& kind : partition.kinds) {
        // The other nodes of a job that names some are not among the kinds.
        sizes.emplace_back(submission.needs.tasks_held(kind, gpus),
                           submission.required_nodes.empty() ? kind.nodes : most);
    }
    std::ranges::sort(sizes, std::greater());
    std::uint64_t held = 0;
    for (const auto& [tasks, nodes] : sizes) {
        const std::uint32_t used = std::min(nodes, most);
        held += tasks * used;
        most -= used;
    }
    return held >= submission.tasks.value_or(0);
}

/// Drops the nodes and partitions that are too small, and refuses the job if that is all of them.
Result<> drop_small_nodes(Partitions& partitions, const Submission& submission, std::uint32_t gpus,
                          NodeRange nodes) {
    const Partitions before = partitions;
    const std::uint32_t least_tasks =
        std::min(submission.tasks_per_node.value_or(1), submission.tasks.value_or(UINT32_MAX));
    drop_kinds(partitions, submission, nodes.least, [&](const NodeKind& kind) {
        return submission.needs.tasks_held(kind, gpus) < least_tasks;
    });
    // A job that keeps its --tmp for the site's nodes cannot have ours.
    if (submission.needs.tmp_disk != 0 && has_site_nodes(partitions)) {
        drop_kinds(partitions, submission, nodes.least,
                   [](const NodeKind& kind) { return kind.set != nullptr; });
    }
    std::erase_if(partitions, [&](const Partition& partition) {
        return !holds_tasks(partition, submission, gpus, nodes.most);
    });
    if (before.empty() || !partitions.empty()) {
        return {};
    }
    const std::uint32_t most = nodes_in(*std::ranges::max_element(before, {}, nodes_in));
    return refuse_too_large(
        before, submission.needs,
        tasks_on_a_node(submission, std::max(nodes.least, std::min(nodes.most, most))), gpus);
}

/// The partitions that can run the layout on a count of `nodes`, each with only its suitable kinds.
Result<Partitions> serving_partitions(const Config& config, const Layout& layout,
                                      const Submission& submission, NodeRange nodes) {
    const SliceSpec spec = to_request(layout)->preferred().spec;
    const Request request{{{spec, nodes.least, nodes.most}}, layout.limits};
    Partitions partitions = submission.partitions;
    drop_kinds(partitions, submission, nodes.least,
               [&](const auto& kind) { return !kind.suits(request); });
    Result<> lifetime;
    drop_kinds(partitions, submission, nodes.least, [&](const NodeKind& kind) {
        std::vector sets{kind.set};
        const auto own =
            kind.set != nullptr ? drop_short_lived(sets, submission, request.limits) : Result<>();
        lifetime = lifetime ? own : lifetime;
        return !own;
    });
    if (const auto fits = drop_small_nodes(partitions, submission, spec.gpus, nodes); !fits) {
        return pass_on(fits);
    }
    if (!submission.names_partitions) {
        choose_partitions(config, partitions,
                          {nodes.least, submission.nodes ? nodes.most : nodes.least},
                          spec.gpu != nullptr);
    }
    if (partitions.empty()) {
        return lifetime ? refuse_unserved_nodes(config, request, submission) : pass_on(lifetime);
    }
    return partitions;
}

Result<Admission> admit_cpus(const Config& config, const Layout& layout,
                             const Submission& submission) {
    if (const auto checked = check_no_accelerators(submission, nullptr); !checked) {
        return pass_on(checked);
    }
    const NodeRange nodes = submission.nodes.value_or(NodeRange{1, UINT32_MAX});
    return serving_partitions(config, layout, submission, {std::max(nodes.least, 1U), nodes.most})
        .map([&](const Partitions& chosen) {
            return Admission{.layout = layout,
                             .partitions = names_of(chosen),
                             .gres_per_node = submission.gres_per_node,
                             .meets_tmp_disk = !has_site_nodes(chosen)};
        });
}

/// The fewest nodes that hold the tasks of a job with no -N.
std::uint32_t nodes_for_tasks(const Request& request, const Submission& submission) {
    std::uint32_t most = 0;
    for (const Partition& partition : submission.partitions) {
        for (const NodeKind& kind : partition.kinds) {
            if (kind.suits(request)) {
                most = std::max(most,
                                submission.needs.tasks_held(kind, request.preferred().spec.gpus));
            }
        }
    }
    return most != 0 ? static_cast<std::uint32_t>(divide_up(submission.tasks.value_or(1), most))
                     : 1;
}

Result<Admission> admit_gpus(const Config& config, Layout layout, const Submission& submission) {
    const GpuLayout gpus = std::get<GpuLayout>(layout.hardware);
    // Slurm can handle a range of node counts itself, unless the GPUs are counted over all nodes.
    const bool has_range = submission.nodes && submission.nodes->least < submission.nodes->most &&
                           gpus.count == gpus.per_host;
    if (layout.grow_after && !has_range) {
        return refuse("grow= needs a range to grow in; add one such as -N 2-8, or leave it out");
    }
    auto partitions = serving_partitions(
        config, layout, submission, {gpus.hosts, has_range ? submission.nodes->most : gpus.hosts});
    for (const auto& checked :
         {partitions.map([](const auto&) {}), check_no_accelerators(submission, gpus.model),
          check_gpu_counts(submission, gpus),
          has_range ? Result<>() : check_tasks(submission, gpus.hosts)}) {
        if (!checked) {
            return pass_on(checked);
        }
    }
    // A job can name only one type, so nodes that have another name for the model drop out.
    const std::string type = best_kind(partitions->front()).gpus_of(*gpus.model)->type;
    drop_kinds(*partitions, submission, gpus.hosts,
               [&](const NodeKind& kind) { return kind.gpus_of(*gpus.model)->type != type; });
    if (partitions->empty()) {
        return refuse("the nodes that could serve it together call the {} by different names; "
                      "ask for fewer nodes, or have the admin give them one gres type",
                      gpus.model->title);
    }

    Admission admission{.nodes = has_range ? std::nullopt : std::optional(gpus.hosts),
                        .partitions = names_of(*partitions),
                        .gres_per_node = submission.gres_per_node,
                        .share = share_among(*partitions, submission, gpus, type),
                        .meets_tmp_disk = !has_site_nodes(*partitions)};
    std::erase_if(admission.gres_per_node, is_gpu);
    admission.gres_per_node.push_back(Gres{"gpu", type, gpus.per_host}.text());
    if (lower(layout.text()) != lower(submission.layout) || (!submission.nodes && gpus.hosts > 1)) {
        admission.messages.push_back(fmt::format("layout {} is {}: {} on {}", submission.layout,
                                                 layout.text(), counted(gpus.per_host, "GPU"),
                                                 has_range ? "each node"
                                                 : gpus.hosts > 1
                                                     ? fmt::format("each of {} nodes", gpus.hosts)
                                                     : "1 node"));
    }
    admission.layout = std::move(layout);
    return admission;
}

} // namespace

Result<Admission> admit_nodes(const Config& config, const Layout& layout,
                              const Submission& submission) {
    if (!std::holds_alternative<GpuLayout>(layout.hardware)) {
        return with_layout_prefix(submission, admit_cpus(config, layout, submission));
    }
    const auto sized = with_gpu_count(layout, submission);
    if (!sized) {
        return pass_on(sized);
    }
    const auto& gpus = std::get<GpuLayout>(sized->hardware);
    const std::uint32_t usual =
        std::max({gpus.hosts, static_cast<std::uint32_t>(submission.required_nodes.size()),
                  nodes_for_counts(submission, gpus.per_host),
                  nodes_for_tasks(*to_request(*sized), submission)});
    const auto& range = submission.nodes;
    return resolve(*sized, range ? std::max(range->least, std::min(usual, range->most)) : usual)
        .and_then([&](Layout resolved) {
            return with_layout_prefix(submission,
                                      admit_gpus(config, std::move(resolved), submission));
        });
}

} // namespace slices
