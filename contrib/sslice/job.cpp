#include "job.hpp"

#include "base/text.hpp"
#include "job_lookup.hpp"
#include "report.hpp"

#include <algorithm>
#include <ctime>

namespace slices {
namespace {

constexpr std::size_t timeline_width = 56;

std::int64_t unix_time(Time time) {
    return std::chrono::floor<Seconds>(time).time_since_epoch().count();
}

Seconds length_of(const std::vector<JobHistory::Span>& spans) {
    Seconds length{0};
    for (const auto& span : spans) {
        length += span.length;
    }
    return length;
}

Json chips_to_json(const ChipUse& use) {
    if (!use.mean_duty()) {
        return {};
    }
    const auto if_current = [&](double figure) { return use.chips > 0 ? Json(figure) : Json(); };
    return Json::object({{"mean_duty", use.mean_duty()},
                         {"peak_memory", use.peak_memory},
                         {"sampled_chip_seconds", use.chip_seconds},
                         {"duty", if_current(use.duty)},
                         {"memory", if_current(use.memory)},
                         {"idle", use.is_idle}});
}

Json to_json(const FoundJob& job) {
    const JobHistory& history = job.history;
    Json runs = Json::array();
    for (const JobHistory::Run& run : history.runs) {
        runs.append(Json::object({{"start", unix_time(run.start)},
                                  {"seconds", run.length.count()},
                                  {"layout", or_null(run.layout)},
                                  {"hosts", run.hosts},
                                  {"zone", run.zone},
                                  {"capacity", run.capacity},
                                  {"ended_by", or_null(run.ended_by)},
                                  {"cause", or_null(run.cause)}}));
    }
    Json seconds = Json::object();
    for (const Activity activity : counted_activities) {
        seconds.set(std::string(name_of(activity)), history.total(activity).count());
    }
    Json timeline = Json::array();
    Time start = history.updated - length_of(history.spans);
    for (const auto& [activity, length] : history.spans) {
        if (activity != Activity::none) {
            timeline.append(Json::object({{"start", unix_time(start)},
                                          {"seconds", length.count()},
                                          {"activity", name_of(activity)}}));
        }
        start += length;
    }
    return Json::object({{"job", job.id},
                         {"full_id", job.full_id},
                         {"name", job.name},
                         {"user", job.user},
                         {"account", or_null(job.account)},
                         {"state", job.state},
                         {"layout", or_null(job.record.layout)},
                         {"waits", or_null(job.record.waits)},
                         {"runs", runs},
                         {"earlier_runs", history.earlier_runs},
                         {"seconds", seconds},
                         {"timeline", timeline},
                         {"cost", history.cost},
                         {"cost_of_all_components", job.cost_of_all},
                         {"hourly_cost", history.cost ? Json(history.hourly_cost) : Json()},
                         {"goodput", history.goodput()},
                         {"chips", chips_to_json(history.chips)}});
}

std::string local_time(Time time) {
    const std::time_t seconds = unix_time(time);
    std::tm local{};
    std::array<char, 32> text{};
    std::strftime(text.data(), text.size(), "%b %d %H:%M:%S", localtime_r(&seconds, &local));
    return text.data();
}

/// Each span gets at least one mark, however short it is.
std::string row_of(const std::vector<JobHistory::Span>& spans, Activity activity) {
    const auto whole = static_cast<std::size_t>(length_of(spans).count());
    std::string row(timeline_width, '.');
    std::size_t start = 0;
    for (const auto& span : spans) {
        const std::size_t end = start + static_cast<std::size_t>(span.length.count());
        if (span.activity == activity && end > start) {
            const std::size_t first = start * timeline_width / whole;
            const std::size_t count =
                std::max<std::size_t>(end * timeline_width / whole - first, 1);
            row.replace(first, count, count, '#');
        }
        start = end;
    }
    return row;
}

void print_timeline(const JobHistory& history) {
    if (history.spans.empty()) {
        return;
    }
    const std::string from = local_time(history.updated - length_of(history.spans));
    fmt::print("\n{:10}{}{:>{}}\n", "", from, local_time(history.updated),
               timeline_width - from.size());
    for (const Activity activity : counted_activities) {
        if (history.total(activity) > Seconds(0)) {
            fmt::print("{:10}{} {:>12}\n", name_of(activity), row_of(history.spans, activity),
                       elapsed_text(history.total(activity)));
        }
    }
}

void print_runs(const JobHistory& history) {
    if (history.runs.empty()) {
        return;
    }
    Table table{{"RUN", "TIME", "LAYOUT", "ZONE", "CAPACITY", "ENDED BY"}};
    std::string causes;
    for (std::uint32_t number = history.earlier_runs; const JobHistory::Run& run : history.runs) {
        // The rest of a layout is the same for all runs.
        std::vector<std::string> hardware;
        for (const auto item : split(run.layout, ',')) {
            if (hardware.empty() || item.starts_with("slices=")) {
                hardware.emplace_back(item);
            }
        }
        const bool says_size =
            run.hosts == 1 ||
            run.layout.substr(0, run.layout.find(',')).find('x') != std::string::npos;
        table.push_back({std::to_string(++number), elapsed_text(run.length),
                         hardware.empty() ? counted(run.hosts, "host")
                         : says_size      ? join(hardware, ",")
                                          : fmt::format("{} on {}", hardware.front(), run.hosts),
                         run.zone, run.capacity, run.ended_by.empty() ? "-" : run.ended_by});
        causes += field_text(fmt::format("run {}", number), run.cause);
    }
    fmt::print("\n{}{}{}", table_text(table), causes.empty() ? "" : "\n", causes);
}

std::string chips_text(const ChipUse& use) {
    const auto duty = use.mean_duty();
    if (!duty) {
        return "unknown, as none has given a sample";
    }
    return fmt::format("{:.0f}% busy, with at most {:.0f}% of their memory in use{}", 100 * *duty,
                       100 * use.peak_memory,
                       use.is_idle     ? "; now idle"
                       : use.chips > 0 ? fmt::format("; now {:.0f}% busy", 100 * use.duty)
                                       : "");
}

void print_receipt(const FoundJob& job) {
    const JobHistory& history = job.history;
    print_field("job " + job.full_id,
                fmt::format("{}, of {}{}: {}", job.name, job.user,
                            job.account.empty() ? "" : " in " + job.account, job.state));
    if (job.components > 0) {
        print_field(
            "whole job",
            fmt::format("{} components{}; see sslice job {}+1 for the next", job.components,
                        job.cost_of_all ? fmt::format(", which cost {:.2f}", *job.cost_of_all) : "",
                        job.id));
    }
    print_field("layout", job.record.layout);
    print_field("waits", job.record.waits);
    print_timeline(history);
    print_runs(history);
    const auto goodput = history.goodput();
    if (!goodput && history.cost.value_or(0) == 0) {
        fmt::print("\nIt has had no slice.\n");
        return;
    }
    fmt::print("\n");
    if (goodput) {
        print_field("goodput", fmt::format("{:.0f}% of its time on VMs", 100 * *goodput));
        print_field("chips", chips_text(history.chips));
    }
    print_field("cost", !history.cost             ? "unknown, as its node set has no Price"
                        : history.hourly_cost > 0 ? fmt::format("{:.2f} so far, and {:.2f} an hour",
                                                                *history.cost, history.hourly_cost)
                                                  : fmt::format("{:.2f}", *history.cost));
}

} // namespace

Result<> run(const JobOptions& options) {
    return find_job(options.job).map([&](const FoundJob& job) {
        options.json ? print_json(to_json(job)) : print_receipt(job);
    });
}

} // namespace slices
