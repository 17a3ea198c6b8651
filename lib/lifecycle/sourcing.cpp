#include "lifecycle/sourcing.hpp"

#include <algorithm>

namespace slices {
namespace {

constexpr Seconds memory = std::chrono::minutes(10);

} // namespace

Seconds lease_for(const Slice& slice) {
    return slice.lease > Seconds(0) ? std::min(slice.lease, longest_lease) : longest_lease;
}

std::vector<Source> sources_for(const NodeSet& set, const Slice& slice) {
    std::vector<Capacity> kinds = set.capacity;
    if (slice.required_capacity) {
        kinds = {*slice.required_capacity};
    } else if (kinds.size() > 1 && set.mode == NodeSet::Mode::dynamic &&
               (slice.lease == Seconds(0) || slice.lease > longest_lease)) {
        // The job might outlast the lease.
        std::erase(kinds, Capacity::flex_start);
    }
    std::vector<Source> sources;
    for (const Capacity capacity : kinds) {
        for (const std::string& zone : set.zones) {
            sources.push_back({zone, capacity});
        }
    }
    return sources;
}

void Shortages::add(const Source& source, const SliceType& type, Time now) {
    last_short_[{source.zone, source.capacity, type.text()}] = now;
}

Source Shortages::best(const std::vector<Source>& sources, const SliceType& type, Time now) const {
    return std::ranges::min(sources, {}, [&](const Source& source) {
        const auto entry = last_short_.find({source.zone, source.capacity, type.text()});
        return entry == last_short_.end() || now - entry->second > memory ? Time() : entry->second;
    });
}

} // namespace slices
