// Admission of a layout with alternatives. Slurm is given one request that any of them can meet:
// all their partitions, a range of node counts, and GRES of no type. Selection then picks among
// them.
#include "sched/admission_steps.hpp"

#include "base/text.hpp"

#include <algorithm>

namespace slices {
namespace {

/// Slurm gives a job that has whole hosts all their chips, however few it asks for.
Result<> merge_chips(Admission& all, const Admission& other) {
    const Gres own = Gres::parse(all.gres_per_node.back());
    const Gres others = Gres::parse(other.gres_per_node.back());
    if (all.share && (own.count != others.count || all.nodes != other.nodes)) {
        return refuse("its alternatives must have equal numbers of GPUs and of nodes, as in "
                      "h100x8|a100x8; submit a job for each size");
    }
    const std::string type = own.type == others.type ? own.type : "";
    all.gres_per_node.back() = Gres{own.name, type, std::min(own.count, others.count)}.text();
    if (all.share) {
        all.share = {type, std::min(all.share->cpus, other.share->cpus),
                     std::min(all.share->memory_mib, other.share->memory_mib),
                     std::min(all.share->cpus_per_task, other.share->cpus_per_task)};
    }
    return {};
}

Result<> merge(Admission& all, const Admission& other) {
    if (other.layout.twisted != all.layout.twisted) {
        return refuse("only some of its alternatives would be twisted; give each a shape");
    }
    if (!other.gres_per_node.empty()) {
        if (auto merged = merge_chips(all, other); !merged) {
            return merged;
        }
    }
    if (other.nodes != all.nodes || other.most_nodes) {
        all.most_nodes =
            std::max(all.most_nodes.value_or(*all.nodes), other.most_nodes.value_or(*other.nodes));
        all.nodes = std::min(all.nodes, other.nodes);
    }
    for (const std::string& partition : other.partitions) {
        add_once(all.partitions, partition);
    }
    all.meets_tmp_disk = all.meets_tmp_disk && other.meets_tmp_disk;
    all.takes_all_memory = all.takes_all_memory || other.takes_all_memory;
    all.layout.alternatives.push_back(other.layout);
    return {};
}

} // namespace

Result<Admission> admit_alternatives(const Config& config, const Layout& layout,
                                     const Submission& submission) {
    if (submission.is_component) {
        return with_layout_prefix(
            submission, refuse("a component of a heterogeneous job has no alternatives; name one"));
    }
    std::optional<Admission> all;
    std::vector<std::string> admitted;
    std::vector<std::string> refusals;
    std::vector<std::string> messages;
    for (const Layout& choice : layout.choices()) {
        Submission own = submission;
        own.layout = choice.text();
        auto one = admit_one(config, choice, own);
        if (!one) {
            refusals.push_back(one.error().message);
            messages.push_back("an alternative is left out: " + one.error().message);
            continue;
        }
        if (std::ranges::count(admitted, one->layout.text()) > 0) {
            continue;
        }
        admitted.push_back(one->layout.text());
        // `own.layout` is already spelt out, so the notes on how it was typed are not in `one`.
        for (const auto& texts : {one->messages, choice.notes}) {
            std::ranges::for_each(texts, [&](const auto& text) { add_once(messages, text); });
        }
        if (!all) {
            all = std::move(*one);
        } else if (const auto merged = merge(*all, *one); !merged) {
            return with_layout_prefix(submission, pass_on(merged));
        }
    }
    if (!all) {
        return refuse("no alternative can be served:\n{}", join(refusals, "\n"));
    }
    // The resolved form is parsed again on the controller and the hosts.
    if (const auto bytes = all->layout.text().size(); bytes > max_layout_bytes) {
        return with_layout_prefix(
            submission,
            refuse("spelt out it has {} bytes, and the limit is {}; shorten the other pairs", bytes,
                   max_layout_bytes));
    }
    all->messages = std::move(messages);
    return std::move(*all);
}

} // namespace slices
