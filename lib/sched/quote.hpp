// What a job would cost, before it runs.
#pragma once

#include "config/config.hpp"

#include <optional>
#include <string>
#include <vector>

namespace slices {

/// The ends differ if the job's size, node set, zone or kind of capacity is still open.
struct Quote {
    double least = 0; ///< For an hour.
    double most = 0;
    double most_at_least_size = 0;
    bool is_complete = true; ///< Every source that the job may get has a price.

    /// "33.60 an hour, and 806.40 for its time limit of 1-00:00:00"
    [[nodiscard]] std::string text(std::optional<Seconds> time_limit) const;
};

struct QuotedJob {
    const Layout& layout; ///< Resolved.
    std::vector<const NodeSet*> sets;
    /// The least and the most VMs of a GPU job, where its own options give them.
    std::optional<std::pair<std::uint32_t, std::uint32_t>> nodes;
    bool has_whole_nodes = false;
};

/// Empty if nothing that could serve it has a price, and for a layout without chips, whose part of
/// a VM is not known until it starts.
std::optional<Quote> quote_for(const QuotedJob& job);

} // namespace slices
