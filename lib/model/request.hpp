// What a job asks for, in the form that admission and scheduling read.
#pragma once

#include "config/config.hpp"

#include <optional>
#include <vector>

namespace slices {

/// It holds nothing about one particular job, so all jobs with the same layout can share it.
struct Request {
    struct Option {
        /// For a GPU layout, the smallest VM that will do. For a CPU layout it is empty, as any
        /// machine without accelerators will do.
        SliceSpec spec;
        std::uint32_t least = 1; ///< A count of slices, as `most` is.
        std::uint32_t most = 1;
        std::string layout; ///< The job's layout with only this alternative.

        [[nodiscard]] std::uint32_t least_hosts() const { return least * spec.hosts(); }
    };

    std::vector<Option> options; ///< In order of preference. Never empty.
    SourceLimits limits;
    std::optional<Seconds> restart_cost;
    Seconds grow_after = default_grow_after;
    std::optional<Seconds> stall_after;
    std::optional<double> max_cost;

    [[nodiscard]] const Option& preferred() const { return options.front(); }
    /// All options have the same range of slices.
    [[nodiscard]] bool is_elastic() const { return preferred().most > preferred().least; }
    /// Whether some option can take between `least` and `most` hosts.
    [[nodiscard]] bool accepts_hosts(std::uint32_t least, std::uint32_t most) const;
    /// The first option that the set could ever serve, or null.
    [[nodiscard]] const Option* option_for(const NodeSet& set) const;
    /// How many options it could serve, of any kind of hardware.
    [[nodiscard]] std::size_t options_served_by(const NodeSet& set) const;
};

/// Empty if the layout names no hardware, or a TPU family whose shape is not yet resolved.
std::optional<Request> to_request(const Layout& layout);

} // namespace slices
