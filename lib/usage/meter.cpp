#include "usage/meter.hpp"

#include <algorithm>

namespace slices {

void add_shares(std::vector<UsageShare>& shares, const Slice& slice, const NodeSet& set,
                const std::vector<JobShare>& jobs) {
    const auto whole = static_cast<double>(slice.hosts.size());
    constexpr double seconds_in_hour = 3600;
    const auto price = set.prices.of(slice.zone, slice.capacity);
    const double each_second = price.value_or(0) / seconds_in_hour;
    if (slice.state != Slice::State::registering && slice.state != Slice::State::ready) {
        if (price && slice.supply == Slice::Supply::granted) {
            // Its VMs may have gone at any point of the time that a meter has missed.
            shares.push_back(
                {{slice.node_set, slice.capacity}, {.cost = whole * each_second}, Time::max()});
        }
        return;
    }
    double taken = 0;
    for (const JobShare& job : jobs) {
        taken += job.hosts;
    }
    const auto hold = [&](std::optional<UserId> user, const std::string& account, double hosts,
                          Time since) {
        constexpr double rounding_error = 1e-9;
        if (hosts > rounding_error) {
            shares.push_back(
                {{slice.node_set, slice.capacity, user, account},
                 {hosts, hosts * set.chips_per_host, hosts * each_second, price ? 0 : hosts},
                 since});
        }
    };
    Time last_change = slice.since;
    for (const JobShare& job : jobs) {
        hold(job.user, job.account, job.hosts * whole / std::max(taken, whole),
             std::max(slice.since, job.started));
        last_change = std::max(last_change, job.started);
    }
    hold(std::nullopt, "", whole - taken, last_change);
}

void Meter::set(const std::vector<UsageShare>& shares, Time now) {
    advance(now);
    each_second_.clear();
    for (const auto& [key, each_second, since] : shares) {
        each_second_[key].add(each_second);
        if (!is_running_) {
            count(key, each_second, std::max(since, counted_until_), now);
        }
    }
    counted_until_ = now;
    is_running_ = true;
}

void Meter::advance(Time now) {
    if (!is_running_) {
        return;
    }
    for (const auto& [key, each_second] : each_second_) {
        count(key, each_second, counted_until_, now);
    }
    counted_until_ = now;
}

void Meter::stop() {
    is_running_ = false;
}

void Meter::skip_to(Time time) {
    counted_until_ = std::max(counted_until_, time);
}

void Meter::count(const UsageKey& key, const Amount& each_second, Time from, Time to) {
    const UsageKey nameless{key.node_set, key.capacity,
                            key.user ? std::optional<UserId>(0) : std::nullopt};
    while (from < to) {
        const Day day = std::chrono::floor<std::chrono::days>(from);
        const Time end = std::min<Time>(to, day + std::chrono::days(1));
        const double seconds = std::chrono::duration<double>(end - from).count();
        unsaved_[day][key].add(each_second, seconds);
        totals_[nameless].add(each_second, seconds);
        from = end;
    }
}

} // namespace slices
