#include "usage/usage_store.hpp"

#include "base/fields.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"
#include "config/values.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <cmath>

namespace slices {
namespace {

constexpr std::string_view usage_folder = "usage";
constexpr std::uint32_t usage_version = 1;
constexpr std::size_t largest_page = std::size_t{256} << 20;

std::uint64_t in_milliseconds(double seconds) {
    return static_cast<std::uint64_t>(std::llround(seconds * 1000));
}

std::optional<std::uint64_t> milliseconds_in(const Fields& fields, std::string_view key) {
    return parse_number<std::uint64_t>(fields.text(key));
}

} // namespace

std::string usage_lines(const Usage& usage, Time counted_until) {
    const auto until = static_cast<std::uint64_t>(counted_until.time_since_epoch().count());
    std::string lines = Fields().add("version", usage_version).add("until_ms", until).line() + '\n';
    for (const auto& [key, amount] : usage) {
        lines += Fields()
                     .add("set", key.node_set)
                     .add("capacity", name_of(key.capacity))
                     .add("user", key.user)
                     .add("account", key.account)
                     .add("host_ms", in_milliseconds(amount.host_seconds))
                     .add("chip_ms", in_milliseconds(amount.chip_seconds))
                     .add("priced_ms",
                          in_milliseconds(
                              std::max(amount.host_seconds - amount.unpriced_host_seconds, 0.0)))
                     .add("cost", fmt::format("{:.9f}", amount.cost))
                     .line() +
                 '\n';
    }
    return lines;
}

Result<UsagePage> parse_usage(std::string_view lines) {
    UsagePage page;
    for (const auto line : split(lines.substr(0, lines.rfind('\n') + 1), '\n')) {
        const Fields fields = Fields::parse(line);
        if (const auto version = fields.number("version")) {
            if (version != usage_version) {
                return refuse("it is of version {}, and this release reads {}; install the newer",
                              *version, usage_version);
            }
            page.counted_until = Time(Duration(milliseconds_in(fields, "until_ms").value_or(0)));
        }
        const auto capacity = parse_capacity(fields.text("capacity"));
        const auto hosts = milliseconds_in(fields, "host_ms");
        const auto chips = milliseconds_in(fields, "chip_ms");
        if (capacity && hosts && chips) {
            const auto priced = std::min(milliseconds_in(fields, "priced_ms").value_or(0), *hosts);
            page.usage[{fields.text("set"), *capacity, fields.number("user"),
                        fields.text("account")}]
                .add({static_cast<double>(*hosts) / 1000, static_cast<double>(*chips) / 1000,
                      parse_decimal(fields.text("cost")).value_or(0),
                      static_cast<double>(*hosts - priced) / 1000});
        }
    }
    return page;
}

std::string day_text(Day day) {
    const std::chrono::year_month_day date(day);
    return fmt::format("{:04}-{:02}-{:02}", static_cast<int>(date.year()),
                       static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
}

std::optional<Day> parse_day(std::string_view text) {
    const auto parts = split(text, '-');
    if (parts.size() != 3 || parts[0].size() != 4) {
        return std::nullopt;
    }
    const auto part = [&](std::size_t index) { return parse_number(parts[index]).value_or(0); };
    const auto date = std::chrono::year(static_cast<int>(part(0))) / std::chrono::month(part(1)) /
                      std::chrono::day(part(2));
    return date.ok() && day_text(date) == text ? std::optional<Day>(date) : std::nullopt;
}

Result<std::set<Day>> UsageStore::days() const {
    return names_in(folder_.path() / usage_folder).map([](const std::vector<std::string>& names) {
        std::set<Day> days;
        for (const std::string& name : names) {
            if (const auto day = parse_day(name)) {
                days.insert(*day);
            }
        }
        return days;
    });
}

Result<UsagePage> UsageStore::read(Day day) const {
    const auto file = folder_.path() / usage_folder / day_text(day);
    const auto lines = read_text_file(file, largest_page);
    if (!lines && lines.error().kind != ErrorKind::not_found) {
        return pass_on(lines);
    }
    auto page = parse_usage(lines.value_or(""));
    return page ? std::move(page) : refuse("{}: {}", file.string(), page.error().message);
}

Result<> UsageStore::save(Meter& meter) const {
    for (auto& unsaved = meter.unsaved(); !unsaved.empty(); unsaved.erase(unsaved.begin())) {
        const auto& [day, more] = *unsaved.begin();
        const auto folder = folder_.file_to_write(usage_folder);
        auto page = read(day);
        if (!folder || !page) {
            return folder ? pass_on(page) : pass_on(folder);
        }
        for (const auto& [key, amount] : more) {
            page->usage[key].add(amount);
        }
        // If the next day's file is never written, the meter takes up again at midnight.
        const Time until = std::min<Time>(meter.counted_until(), day + std::chrono::days(1));
        // A failure shows in the writing.
        mkdir(folder->c_str(), S_IRWXU);
        const std::string lines = usage_lines(page->usage, std::max(until, page->counted_until));
        if (auto written = replace_file(*folder / day_text(day), lines, Readers::owner); !written) {
            return written;
        }
    }
    return {};
}

Result<Time> UsageStore::counted_until() const {
    return days().and_then([&](const std::set<Day>& all) -> Result<Time> {
        if (all.empty()) {
            return Time();
        }
        const Day last = *all.rbegin();
        return read(last).map(
            [&](const UsagePage& page) { return std::max<Time>(page.counted_until, last); });
    });
}

} // namespace slices
