#include "usage.hpp"

#include "admin_context.hpp"
#include "base/text.hpp"
#include "ipc/sockets.hpp"
#include "own_usage.hpp"
#include "report.hpp"
#include "usage/usage_store.hpp"

#include <unistd.h>

#include <algorithm>

namespace slices {
namespace {

constexpr double seconds_in_hour = 3600;

struct Sum {
    Amount amount;
    std::optional<double> cost; ///< Covers only the usage that has a price.

    /// `price` is for the time that had none when it was counted.
    void add(const Amount& more, std::optional<double> price) {
        amount.add(more);
        if (price || more.cost > 0 || more.unpriced_host_seconds < more.host_seconds) {
            cost = cost.value_or(0) + more.cost +
                   price.value_or(0) * more.unpriced_host_seconds / seconds_in_hour;
        }
    }
    [[nodiscard]] double chip_hours() const { return amount.chip_seconds / seconds_in_hour; }
    [[nodiscard]] double host_hours() const { return amount.host_seconds / seconds_in_hour; }
};

struct BusyAndIdle {
    Sum busy;
    Sum idle;
};

struct UsageReport {
    std::optional<Day> first; ///< The first and last days with any usage.
    std::optional<Day> last;
    BusyAndIdle total;
    std::map<std::string, BusyAndIdle> node_sets;
    /// What is idle for these is what they are charged for: boots, waits and warm time.
    std::map<std::string, BusyAndIdle> accounts;
    std::map<UserId, BusyAndIdle> users;
    std::map<UsageKey, Sum> lines;
    std::set<std::string> unpriced;
    std::vector<BudgetFigures> budgets;
    bool is_own = false; ///< It has only the usage of the user who asks.

    void add(const Config& config, const UsageKey& key, const Amount& amount) {
        const NodeSet* set = config.find_node_set(key.node_set);
        // The files do not keep zones.
        const auto price =
            set != nullptr ? set->prices.of(set->zones.front(), key.capacity) : std::nullopt;
        if (!price && amount.unpriced_host_seconds > 0) {
            unpriced.insert(fmt::format("{} ({})", key.node_set, name_of(key.capacity)));
        }
        lines[key].add(amount, price);
        std::vector splits{&total, &node_sets[key.node_set]};
        if (key.user) {
            splits.insert(splits.end(), {&accounts[key.account], &users[*key.user]});
        }
        for (BusyAndIdle* split : splits) {
            (key.is_busy ? split->busy : split->idle).add(amount, price);
        }
    }
    [[nodiscard]] bool has_costs() const { return total.busy.cost || total.idle.cost; }
};

Result<Day> day_given(std::string_view option, const std::optional<std::string>& text,
                      Day otherwise) {
    const auto day = text ? parse_day(*text) : otherwise;
    if (!day) {
        return refuse("{} {}: that is no date; write one like 2026-03-01", option,
                      printable(*text));
    }
    return *day;
}

Result<UsageReport> usage_between(const AdminContext& admin, Day since, Day until) {
    const UsageStore store(admin.folder);
    const auto days = store.days();
    if (!days) {
        return pass_on(days);
    }
    UsageReport report;
    for (auto day = days->lower_bound(since); day != days->end() && *day <= until; ++day) {
        const auto page = store.read(*day);
        if (!page) {
            return pass_on(page);
        }
        report.first = report.first.value_or(*day);
        report.last = *day;
        for (const auto& [key, amount] : page->usage) {
            report.add(admin.config, key, amount);
        }
    }
    return report;
}

Result<UsageReport> usage_of_all(const AdminContext& admin, Day since, Day until) {
    const auto overview = call_controller(admin.cluster, save_meter_call).and_then(parse_usage);
    if (!overview) {
        fmt::print(stderr, "sslice: warning: {}; this is what slurmctld last saved\n",
                   overview.error().message);
    }
    return usage_between(admin, since, until).map([&](UsageReport report) {
        report.budgets = overview.value_or(UsagePage()).budgets;
        return report;
    });
}

Result<UsageReport> own_usage(Day since, Day until) {
    if (const Day oldest = std::chrono::floor<std::chrono::days>(wall_clock()) - recent_days +
                           std::chrono::days(1);
        since != Day::min() && since < oldest) {
        return refuse(
            "--since {}: you can see your last {} days, from {}; ask the admin for earlier ones",
            day_text(since), recent_days.count(), day_text(oldest));
    }
    return ask_for_own_usage({since, until}).map([](const UsagePage& page) {
        UsageReport report{.budgets = page.budgets, .is_own = true};
        if (page.days) {
            std::tie(report.first, report.last) = *page.days;
        }
        for (const auto& [key, amount] : page.usage) {
            report.add(Config(), key, amount);
        }
        return report;
    });
}

Json with_figures(Json object, std::string_view use, const Sum& sum) {
    object.set(fmt::format("{}_chip_hours", use), sum.chip_hours());
    object.set(fmt::format("{}_host_hours", use), sum.host_hours());
    object.set(fmt::format("{}_cost", use), sum.cost);
    return object;
}

Json with_figures(Json object, const BusyAndIdle& split) {
    return with_figures(with_figures(std::move(object), "busy", split.busy), "idle", split.idle);
}

Json to_json(const UsageReport& report) {
    Json sets = Json::array();
    for (const auto& [name, split] : report.node_sets) {
        sets.append(with_figures(Json::object({{"name", name}}), split));
    }
    Json accounts = Json::array();
    for (const auto& [name, sum] : report.accounts) {
        accounts.append(with_figures(Json::object({{"name", or_null(name)}}), sum));
    }
    Json users = Json::array();
    for (const auto& [id, sum] : report.users) {
        users.append(with_figures(Json::object({{"name", name_of_user(id)}, {"uid", id}}), sum));
    }
    Json budgets = Json::array();
    for (const BudgetFigures& budget : report.budgets) {
        budgets.append(Json::object({{"name", budget.name},
                                     {"period", name_of(budget.period)},
                                     {"limit", budget.limit},
                                     {"spent", budget.spent},
                                     {"reserved", budget.reserved}}));
    }
    return Json::object(
        {{"first_day", report.first ? Json(day_text(*report.first)) : Json()},
         {"last_day", report.last ? Json(day_text(*report.last)) : Json()},
         {"total", with_figures(Json::object(), report.total)},
         {"node_sets", sets},
         {"accounts", accounts},
         {"users", users},
         {"budgets", budgets},
         {"unpriced", std::vector(report.unpriced.begin(), report.unpriced.end())}});
}

std::string figure(std::optional<double> number) {
    return number ? fmt::format("{:.2f}", *number) : "-";
}

/// The last `cost_columns` are left out where the site gives no prices.
void print_part(const UsageReport& report, Table table, std::size_t cost_columns) {
    for (auto& row : table) {
        row.resize(row.size() - (report.has_costs() ? 0 : cost_columns));
    }
    fmt::print("\n");
    print_table(table);
}

void print_sets(const UsageReport& report) {
    Table table{{"NODESET", "BUSY", "IDLE", "BUSY%", "HOST-HOURS", "BUSY-COST", "IDLE-COST"}};
    const auto add_row = [&](const std::string& name, const BusyAndIdle& split) {
        const auto& [busy, idle] = split;
        const double hosts = busy.host_hours() + idle.host_hours();
        const double chips = busy.chip_hours() + idle.chip_hours();
        const double part = chips > 0   ? busy.chip_hours() / chips
                            : hosts > 0 ? busy.host_hours() / hosts
                                        : 0;
        table.push_back({name, figure(busy.chip_hours()), figure(idle.chip_hours()),
                         fmt::format("{:.0f}", 100 * part), figure(hosts), figure(busy.cost),
                         figure(idle.cost)});
    };
    for (const auto& [name, split] : report.node_sets) {
        add_row(name, split);
    }
    add_row("(all)", report.total);
    print_part(report, std::move(table), 2);
}

void print_spenders(const UsageReport& report, const char* heading,
                    std::vector<std::pair<std::string, BusyAndIdle>> spenders) {
    std::ranges::stable_sort(spenders, std::greater(),
                             [](const auto& spender) { return spender.second.busy.chip_hours(); });
    Table table{{heading, "BUSY", "HOST-HOURS", "COST", "IDLE-COST"}};
    for (const auto& [name, split] : spenders) {
        const Sum& sum = split.busy;
        table.push_back({name.empty() ? "(none)" : name, figure(sum.chip_hours()),
                         figure(sum.host_hours()), figure(sum.cost), figure(split.idle.cost)});
    }
    print_part(report, std::move(table), 2);
}

void print_budgets(const std::vector<BudgetFigures>& budgets) {
    Table table{{"BUDGET", "PERIOD", "LIMIT", "SPENT", "RESERVED", "LEFT"}};
    for (const auto& [name, period, limit, spent, reserved] : budgets) {
        table.push_back({name, std::string(name_of(period)), figure(limit), figure(spent),
                         figure(reserved), figure(std::max(limit - spent - reserved, 0.0))});
    }
    if (!budgets.empty()) {
        fmt::print("\n{}", table_text(table));
    }
}

void print_usage(const UsageReport& report) {
    if (!report.first) {
        fmt::print("{}\n", report.is_own ? "You had no slice in that time."
                                         : "No slice was up in that time.");
        print_budgets(report.budgets);
        return;
    }
    fmt::print("{} from {} to {}, in UTC.\n", report.is_own ? "Your chip-hours" : "Chip-hours",
               day_text(*report.first), day_text(*report.last));
    print_sets(report);
    if (!report.users.empty()) {
        print_spenders(report, "ACCOUNT", {report.accounts.begin(), report.accounts.end()});
        std::vector<std::pair<std::string, BusyAndIdle>> users;
        users.reserve(report.users.size());
        for (const auto& [id, sum] : report.users) {
            users.emplace_back(name_of_user(id), sum);
        }
        print_spenders(report, "USER", std::move(users));
    }
    print_budgets(report.budgets);
    if (report.has_costs() && !report.unpriced.empty()) {
        fmt::print("\n");
        print_field("No Price for", join({report.unpriced.begin(), report.unpriced.end()}, ", "));
    }
}

void print_csv(const UsageReport& report) {
    fmt::print("node_set,capacity,use,account,user,chip_hours,host_hours,cost\r\n");
    for (const auto& [key, sum] : report.lines) {
        fmt::print("{},{},{},{},{},{:.6f},{:.6f},{}\r\n", csv_text(key.node_set),
                   name_of(key.capacity), key.is_busy ? "busy" : "idle", csv_text(key.account),
                   csv_text(key.user ? name_of_user(*key.user) : ""), sum.chip_hours(),
                   sum.host_hours(), sum.cost ? fmt::format("{:.6f}", *sum.cost) : "");
    }
}

} // namespace

Result<> run(const UsageOptions& options) {
    const auto since = day_given("--since", options.since, Day::min());
    const auto until = day_given("--until", options.until, Day::max());
    if (!since || !until) {
        return pass_on(since ? until : since);
    }
    if (*since > *until) {
        return refuse("--since {} is after --until {}; swap them", *options.since, *options.until);
    }
    const auto admin = options.own ? fail(ErrorKind::denied, "not wanted")
                                   : AdminContext::open(AdminContext::ConfigUse::names);
    // A login node has no state, and may have no slurm.conf.
    const bool is_user = !admin && (admin.error().kind == ErrorKind::denied ||
                                    access(slurm_conf_path().c_str(), F_OK) != 0);
    const auto report =
        is_user ? own_usage(*since, *until) : admin.and_then([&](const AdminContext& context) {
            return usage_of_all(context, *since, *until);
        });
    if (!report) {
        return pass_on(report);
    }
    options.json  ? print_json(to_json(*report))
    : options.csv ? print_csv(*report)
                  : print_usage(*report);
    return {};
}

} // namespace slices
