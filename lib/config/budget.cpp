#include "config/budget.hpp"

#include "base/text.hpp"

#include <algorithm>
#include <array>

namespace slices {
namespace {

constexpr std::array<std::string_view, 3> period_names{"day", "week", "month"};
constexpr std::array<std::string_view, 3> period_adjectives{"daily", "weekly", "monthly"};

} // namespace

bool Budget::covers(std::string_view node_set) const {
    return node_sets.empty() || std::ranges::count(node_sets, node_set) > 0;
}

bool Budget::covers(const Payer& payer, std::string_view user_name) const {
    const auto is_user = [&](const std::string& user) {
        return user == user_name || parse_number(user) == payer.user;
    };
    return (users.empty() || std::ranges::any_of(users, is_user)) &&
           (accounts.empty() || std::ranges::count(accounts, lower(payer.account)) > 0);
}

Day Budget::first_day(Time now) const {
    const Day today = std::chrono::floor<std::chrono::days>(now);
    const std::chrono::year_month_day date(today);
    return period == Period::day    ? today
           : period == Period::week ? today - (std::chrono::weekday(today) - std::chrono::Monday)
                                    : Day(date.year() / date.month() / 1);
}

std::string_view name_of(Budget::Period period) {
    return period_names.at(static_cast<std::size_t>(period));
}

Result<Budget::Period> parse_period(std::string_view text) {
    for (std::size_t i = 0; i < period_names.size(); ++i) {
        if (lower(text) == period_names.at(i) || lower(text) == period_adjectives.at(i)) {
            return static_cast<Budget::Period>(i);
        }
    }
    return refuse("write day, week or month");
}

} // namespace slices
