#include "config/budget_rules.hpp"

#include "base/text.hpp"

#include <algorithm>

namespace slices {

bool has_all_prices(const NodeSet& set, const SourceLimits& limits) {
    return std::ranges::all_of(set.capacity, [&](Capacity kind) {
        return !limits.allows(kind) || std::ranges::all_of(set.zones, [&](const std::string& zone) {
            return set.prices.of(zone, kind).has_value();
        });
    });
}

Budget finish_budget(Section& section, const Config& config) {
    Budget budget = section.draft.budget;
    section.require("Limit", "add the amount, such as Limit=5000");
    for (const std::string& name : budget.node_sets) {
        if (config.find_node_set(name) == nullptr) {
            section.reject("NodeSets", fmt::format("there is no NodeSet={}; use {}", excerpt(name),
                                                   config.node_sets.empty()
                                                       ? "one that a line defines"
                                                       : either(config.node_sets,
                                                                std::mem_fn(&NodeSet::name))));
        }
    }
    std::vector<std::string> unpriced;
    for (const NodeSet& set : config.node_sets) {
        if (budget.covers(set.name) && !has_all_prices(set)) {
            unpriced.push_back(set.name);
        }
    }
    if (!unpriced.empty() && section.is_valid({"Budget", "NodeSets"})) {
        section.reject(
            "Budget", fmt::format("it could not count what NodeSet={} costs; give that a Price for "
                                  "all its zones and kinds of capacity, or list others in NodeSets",
                                  join(unpriced, " and NodeSet=")));
    }
    return budget;
}

} // namespace slices
