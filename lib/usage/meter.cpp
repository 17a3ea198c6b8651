#include "usage/meter.hpp"

#include <algorithm>

namespace slices {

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

void Meter::restore(std::map<Day, Usage> saved) {
    recent_ = std::move(saved);
    for (const auto& [day, usage] : unsaved_) {
        for (const auto& [key, amount] : usage) {
            recent_[day][key].add(amount);
        }
    }
}

void Meter::count(const UsageKey& key, const Amount& each_second, Time from, Time to) {
    const UsageKey nameless{key.node_set, key.capacity, std::nullopt, "", key.is_busy};
    while (from < to) {
        const Day day = std::chrono::floor<std::chrono::days>(from);
        const Time end = std::min<Time>(to, day + std::chrono::days(1));
        const double seconds = std::chrono::duration<double>(end - from).count();
        unsaved_[day][key].add(each_second, seconds);
        recent_[day][key].add(each_second, seconds);
        recent_.erase(recent_.begin(), recent_.upper_bound(day - recent_days));
        totals_[nameless].add(each_second, seconds);
        from = end;
    }
}

} // namespace slices
