// Who has had the chips of slices that were up, and for how long nobody did.
#pragma once

#include "model/pool.hpp"

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace slices {

/// The controller keeps this many days in memory, for budgets and for users' own usage.
inline constexpr std::chrono::days recent_days{93};

struct UsageKey {
    std::string node_set;
    Capacity capacity = Capacity::on_demand;
    std::optional<UserId> user; ///< Who is charged for it, if anybody is.
    std::string account;
    bool is_busy = false; ///< A job ran on it.

    auto operator<=>(const UsageKey&) const = default;
};

/// Prices are for hosts, and some hosts have no chips, so both are counted.
struct Amount {
    double host_seconds = 0;
    double chip_seconds = 0;
    double cost = 0;                  ///< At the prices of its time.
    double unpriced_host_seconds = 0; ///< Those that `cost` leaves out.

    void add(const Amount& more, double times = 1) {
        host_seconds += more.host_seconds * times;
        chip_seconds += more.chip_seconds * times;
        cost += more.cost * times;
        unpriced_host_seconds += more.unpriced_host_seconds * times;
    }
};

using Usage = std::map<UsageKey, Amount>;

/// A part of a slice that one job has, or that none has.
struct UsageShare {
    UsageKey key;
    Amount each_second;
    Time since; ///< It has been so for at least this long.
};

class Meter {
public:
    /// From now on, these are counted. A meter that was stopped first makes up for the time that it
    /// missed, as far as they reach back.
    void set(const std::vector<UsageShare>& shares, Time now);
    void advance(Time now);
    void stop();
    /// Another meter has counted until then.
    void skip_to(Time time);

    /// Takes the recent days from the files, and adds what is not yet saved.
    void restore(std::map<Day, Usage> saved);

    [[nodiscard]] bool is_running() const { return is_running_; }
    [[nodiscard]] Time counted_until() const { return counted_until_; }
    /// All that this meter has counted, without users and accounts.
    [[nodiscard]] const Usage& totals() const { return totals_; }
    [[nodiscard]] const Usage& each_second() const { return each_second_; }
    [[nodiscard]] const std::map<Day, Usage>& recent() const { return recent_; }
    /// The caller erases what it has saved.
    std::map<Day, Usage>& unsaved() { return unsaved_; }

private:
    void count(const UsageKey& key, const Amount& each_second, Time from, Time to);

    bool is_running_ = false;
    Time counted_until_;
    Usage each_second_;
    Usage totals_;
    std::map<Day, Usage> recent_;
    std::map<Day, Usage> unsaved_;
};

} // namespace slices
