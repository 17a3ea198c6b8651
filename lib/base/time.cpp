#include "base/time.hpp"

#include "base/text.hpp"

#include <array>

namespace slices {

bool is_infinite(std::string_view text) {
    const std::string word = lower(text);
    return word == "infinite" || word == "unlimited" || word == "-1";
}

Result<Seconds> parse_time(std::string_view text) {
    if (is_infinite(text)) {
        return forever;
    }
    const auto malformed = [] {
        return refuse("this is not a time; write MINUTES, MINUTES:SECONDS, HOURS:MINUTES:SECONDS "
                      "or DAYS-HOURS, such as 10:00 for ten minutes");
    };
    const auto dash = text.find('-');
    const bool has_days = dash != std::string_view::npos;
    auto fields = split(has_days ? text.substr(dash + 1) : text, ':');
    if (fields.empty() || fields.size() > 3) {
        return malformed();
    }
    if (!has_days && fields.size() < 3) {
        fields.insert(fields.begin(), "0"); // No hours.
    }
    fields.insert(fields.begin(), has_days ? text.substr(0, dash) : "0");

    constexpr std::array<Seconds, 4> units{std::chrono::days(1), std::chrono::hours(1),
                                           std::chrono::minutes(1), Seconds(1)};
    Seconds total{0};
    for (std::size_t i = 0; i < fields.size(); ++i) {
        const auto number = parse_number(fields[i]);
        if (!number) {
            return malformed();
        }
        total += *number * units[i];
    }
    // Slurm adds the fields up in an int.
    if (constexpr std::chrono::days longest{10000}; total > longest) {
        return refuse("this is over {} days; write a shorter time", longest.count());
    }
    return total;
}

std::string time_text(Seconds time) {
    return time == forever ? "INFINITE"
                           : fmt::format("{}:{:02}", time.count() / 60, time.count() % 60);
}

} // namespace slices
