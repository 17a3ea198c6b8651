// A node set's Price: what one host costs for an hour, by zone and kind of capacity.
#pragma once

#include "layout/capacity.hpp"

#include <map>
#include <optional>
#include <string>

namespace slices {

struct Prices {
    /// An empty zone or kind stands for any.
    using Scope = std::pair<std::string, std::optional<Capacity>>;

    std::map<Scope, double> by_scope;

    /// "4.20", "spot=1.30,on-demand=4.20" or "4.20,us-east5-b/spot=1.10"
    static Result<Prices> parse(std::string_view text);

    /// The zone's price for the kind, or else the zone's, the kind's, or the general one.
    [[nodiscard]] std::optional<double> of(const std::string& zone, Capacity capacity) const;

    bool operator==(const Prices&) const = default;
};

} // namespace slices
