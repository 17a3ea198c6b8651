// A Budget line of slices.conf: a limit on what some jobs may cost in a day, a week or a month.
#pragma once

#include "base/time.hpp"

#include <cstdint>
#include <string>
#include <vector>

namespace slices {

using UserId = std::uint32_t;
using Day = std::chrono::sys_days; ///< In UTC.

/// Less than a cent, by which sums of prices may be off.
inline constexpr double cost_rounding = 0.005;

/// Whom a cost is charged to.
struct Payer {
    UserId user = 0;
    std::string account;

    auto operator<=>(const Payer&) const = default;
};

struct Budget {
    enum class Period { day, week, month };

    std::string name;
    // A cost counts if it matches each of these lists that is not empty.
    std::vector<std::string> users; ///< Names or numbers.
    std::vector<std::string> accounts;
    std::vector<std::string> node_sets;
    double limit = 0;
    Period period = Period::month;

    /// Whether it also counts what nobody is charged for, such as an idle static slice.
    [[nodiscard]] bool is_for_everyone() const { return users.empty() && accounts.empty(); }
    [[nodiscard]] bool covers(std::string_view node_set) const;
    [[nodiscard]] bool covers(const Payer& payer, std::string_view user_name) const;
    /// Of the period that `now` is in. Weeks start on Monday.
    [[nodiscard]] Day first_day(Time now) const;

    bool operator==(const Budget&) const = default;
};

std::string_view name_of(Budget::Period period);
Result<Budget::Period> parse_period(std::string_view text);

} // namespace slices
