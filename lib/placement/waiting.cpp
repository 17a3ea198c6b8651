#include "placement/waiting.hpp"

#include "base/text.hpp"

#include <algorithm>

namespace slices {

Wait why_waiting(const Pool& pool, const Demand& demand, const std::vector<Availability>& hosts,
                 Time now) {
    std::vector<bool> free_hosts;
    free_hosts.reserve(hosts.size());
    for (const Availability host : hosts) {
        free_hosts.push_back(host == Availability::free);
    }
    const auto staying = [](JobId) { return Tenant{.leaves = Time::max()}; };
    if (fit(pool, demand, {.hosts = free_hosts, .earliest = now, .tenant = staying})) {
        return {};
    }
    const NodeSet& set = *pool.set;
    std::uint32_t free = 0;
    const Slice* coming = nullptr;
    for (HostIndex host = 0; host < set.hosts; ++host) {
        const Slice* slice = pool.slice_on[host];
        const bool is_up = slice != nullptr && slice->state == Slice::State::ready;
        if (set.mode == NodeSet::Mode::dynamic || is_up) {
            free += free_hosts[host] ? 1 : 0;
        } else if (coming == nullptr) {
            coming = slice;
        }
    }
    if (coming != nullptr) {
        return {fmt::format("a slice of {} is being {}{}{}", set.name,
                            coming->is_being_made() ? "made" : "replaced",
                            coming->note.empty() ? "" : ": ", coming->note)};
    }
    if (free < demand.hosts()) {
        const auto out = std::ranges::count(hosts, Availability::out_of_service);
        return {fmt::format("needs {} of {}, which has {} free{}", counted(demand.hosts(), "host"),
                            set.name, free,
                            out > 0 ? fmt::format(" and {} out of service", out) : "")};
    }
    if (set.mode == NodeSet::Mode::dynamic || !demand.required.empty()) {
        return {fmt::format("the hosts that it needs in {} are in use", set.name)};
    }
    return {fmt::format("fragmented: {} has {} free, but not {} of {}", set.name,
                        counted(free, "host"),
                        demand.slices == 1 ? "one whole slice"
                                           : fmt::format("{} whole slices", demand.slices),
                        demand.type.text()),
            true};
}

} // namespace slices
