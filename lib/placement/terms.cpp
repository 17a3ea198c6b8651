#include "placement/terms.hpp"

#include <algorithm>

namespace slices {
namespace {

/// As --time takes it.
std::string days_and_minutes(Seconds time) {
    const auto minutes = std::chrono::ceil<std::chrono::minutes>(time).count();
    const auto hours = minutes / 60;
    return fmt::format("{}-{:02}:{:02}", hours / 24, hours % 24, minutes % 60);
}

} // namespace

bool can_be_had_as(const NodeSet& set, Capacity capacity) {
    return std::ranges::count(set.capacity, capacity) > 0 &&
           (!set.machine->spot_only || capacity != Capacity::on_demand);
}

Result<> check_term(const NodeSet& set, std::optional<Capacity> capacity, Seconds time_limit) {
    const Seconds needed = time_limit > Seconds(0) ? time_limit : forever;
    const bool is_leased = set.mode == NodeSet::Mode::dynamic &&
                           (capacity == Capacity::flex_start ||
                            (set.capacity.size() == 1 && set.capacity[0] == Capacity::flex_start));
    if (is_leased && needed > longest_lease) {
        return refuse("flex-start capacity is leased for the job's time limit; give --time, of "
                      "seven days at most");
    }
    if (set.max_lifetime > Seconds(0) && needed >= set.max_lifetime) {
        return refuse("the VMs of {} would not outlast the job, as their MaxLifetime is {}; give a "
                      "shorter --time than that",
                      set.name, days_and_minutes(set.max_lifetime));
    }
    return {};
}

bool outlasts(const Slice& slice, Time start, Seconds time_limit) {
    return !slice.expires || (time_limit > Seconds(0) && start + time_limit <= *slice.expires);
}

} // namespace slices
