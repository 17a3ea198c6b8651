#include "placement/pool.hpp"

#include "base/fields.hpp"

#include <algorithm>

namespace slices {

bool is_provisioned(const NodeSet& set) {
    return set.family != nullptr && set.family->api == TpuApi::compute_engine;
}

bool can_serve(const NodeSet& set, const SliceType& type, std::uint32_t count,
               std::optional<Capacity> capacity) {
    if (!is_provisioned(set) || set.machine != type.machine ||
        std::uint64_t{type.hosts()} * count > set.hosts) {
        return false;
    }
    if (capacity && std::ranges::find(set.capacity, *capacity) == set.capacity.end()) {
        return false;
    }
    // Only the Cloud TPU API twists a torus.
    return set.mode == NodeSet::Mode::fixed ? set.topology == type : !type.twisted;
}

std::optional<SliceType> lone_host_type(const NodeSet& set) {
    if (!is_provisioned(set) || set.mode != NodeSet::Mode::dynamic ||
        (set.machine == &usual_machine(*set.family) && set.hosts > 1)) {
        return std::nullopt;
    }
    return SliceType{set.family, set.machine->shape, set.machine};
}

bool takes_plain_jobs(const NodeSet& set) {
    return is_provisioned(set) && (set.mode == NodeSet::Mode::fixed || lone_host_type(set));
}

std::string host_list(std::string_view cluster, std::string_view set,
                      const std::vector<HostIndex>& hosts) {
    return hosts.size() == 1 ? host_name(cluster, set, hosts.front())
                             : fmt::format("{}-{}-[{}]", cluster, set, format_ranges(hosts));
}

} // namespace slices
