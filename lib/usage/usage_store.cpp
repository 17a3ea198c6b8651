#include "usage/usage_store.hpp"

#include "base/fields.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <cmath>

namespace slices {
namespace {

constexpr std::string_view usage_folder = "usage";
constexpr std::string_view usage_query = "slices:usage ";
constexpr std::uint32_t usage_version = 1;
constexpr std::size_t largest_page = std::size_t{256} << 20;

std::uint64_t in_milliseconds(double seconds) {
    return static_cast<std::uint64_t>(std::llround(seconds * 1000));
}

std::optional<std::uint64_t> milliseconds_in(const Fields& fields, std::string_view key) {
    return parse_number<std::uint64_t>(fields.text(key));
}

std::string amount_text(double amount) {
    return fmt::format("{:.{}f}", std::max(amount, 0.0), amount < 1e9 ? 9 : 0);
}

void read_figures(UsagePage& page, const Fields& fields) {
    const auto amount = [&](std::string_view key) {
        return parse_decimal(fields.text(key)).value_or(0);
    };
    if (const auto first = parse_day(fields.text("first"))) {
        page.days = {*first, parse_day(fields.text("last")).value_or(*first)};
    }
    if (const std::string name = fields.text("budget"); !name.empty()) {
        page.budgets.push_back({name,
                                parse_period(fields.text("period")).value_or(Budget::Period::month),
                                amount("limit"), amount("spent"), amount("reserved")});
    }
    if (const std::string set = fields.text("chips_of"); !set.empty()) {
        page.chips[set] = {fields.number("sampled").value_or(0), fields.number("idle").value_or(0),
                           amount("busy"), amount("memory")};
    }
}

} // namespace

std::optional<UsageQuery> UsageQuery::parse(std::string_view comment) {
    if (!comment.starts_with(usage_query)) {
        return std::nullopt;
    }
    const Fields fields = Fields::parse(comment.substr(usage_query.size()));
    return UsageQuery{parse_day(fields.text("since")).value_or(Day::min()),
                      parse_day(fields.text("until")).value_or(Day::max())};
}

std::string UsageQuery::text() const {
    return std::string(usage_query) + Fields()
                                          .add("since", since != Day::min() ? day_text(since) : "")
                                          .add("until", until != Day::max() ? day_text(until) : "")
                                          .add("version", usage_version)
                                          .line();
}

std::string UsagePage::text() const {
    const auto until = static_cast<std::uint64_t>(counted_until.time_since_epoch().count());
    Fields head = Fields().add("version", usage_version).add("until_ms", until);
    if (days) {
        head.add("first", day_text(days->first)).add("last", day_text(days->second));
    }
    std::string lines = head.line() + '\n';
    for (const BudgetFigures& budget : budgets) {
        lines += Fields()
                     .add("budget", budget.name)
                     .add("period", name_of(budget.period))
                     .add("limit", amount_text(budget.limit))
                     .add("spent", amount_text(budget.spent))
                     .add("reserved", amount_text(budget.reserved))
                     .line() +
                 '\n';
    }
    for (const auto& [set, figures] : chips) {
        lines += Fields()
                     .add("chips_of", set)
                     .add("sampled", figures.sampled)
                     .add("idle", figures.idle)
                     .add("busy", amount_text(figures.busy))
                     .add("memory", amount_text(figures.memory))
                     .line() +
                 '\n';
    }
    for (const auto& [key, amount] : usage) {
        lines += Fields()
                     .add("set", key.node_set)
                     .add("capacity", name_of(key.capacity))
                     // To the first release, a line with a user is busy time.
                     .add(key.is_busy ? "user" : "payer", key.user)
                     .add("busy", key.is_busy && !key.user ? "yes" : "")
                     .add("account", key.account)
                     .add("host_ms", in_milliseconds(amount.host_seconds))
                     .add("chip_ms", in_milliseconds(amount.chip_seconds))
                     .add("priced_ms",
                          in_milliseconds(
                              std::max(amount.host_seconds - amount.unpriced_host_seconds, 0.0)))
                     .add("cost", amount_text(amount.cost))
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
            const auto user = fields.number("user");
            page.usage[{fields.text("set"), *capacity, user ? user : fields.number("payer"),
                        fields.text("account"), user || fields.text("busy") == "yes"}]
                .add({static_cast<double>(*hosts) / 1000, static_cast<double>(*chips) / 1000,
                      parse_decimal(fields.text("cost")).value_or(0),
                      static_cast<double>(*hosts - priced) / 1000});
        } else {
            read_figures(page, fields);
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

Result<std::map<Day, Usage>> UsageStore::read_recent(Time now) const {
    const auto all = days();
    if (!all) {
        return pass_on(all);
    }
    std::map<Day, Usage> recent;
    for (auto day = all->upper_bound(std::chrono::floor<std::chrono::days>(now) - recent_days);
         day != all->end(); ++day) {
        auto page = read(*day);
        if (!page) {
            return pass_on(page);
        }
        recent[*day] = std::move(page->usage);
    }
    return recent;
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
        page->counted_until = std::max(until, page->counted_until);
        if (auto written = replace_file(*folder / day_text(day), page->text(), Readers::owner);
            !written) {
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
