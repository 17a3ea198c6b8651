#include "status.hpp"

#include "base/text.hpp"
#include "report.hpp"
#include "survey.hpp"

#include <algorithm>
#include <span>

namespace slices {
namespace {

constexpr std::size_t page_width = 80;

std::string_view state_of(const Slice& slice) {
    return slice.is_being_made() ? "making" : name_of(slice.state);
}

std::int64_t age_in_seconds(const Slice& slice) {
    return std::max<std::int64_t>(std::chrono::floor<Seconds>(wall_clock() - slice.made).count(),
                                  0);
}

std::string short_duration(std::int64_t seconds) {
    constexpr std::int64_t minute = 60;
    constexpr std::int64_t hour = 60 * minute;
    constexpr std::int64_t day = 24 * hour;
    return seconds < 2 * minute ? fmt::format("{}s", seconds)
           : seconds < 2 * hour ? fmt::format("{}m", seconds / minute)
           : seconds < 2 * day  ? fmt::format("{}h", seconds / hour)
                                : fmt::format("{}d", seconds / day);
}

Json to_json(const Survey& survey) {
    Json slices = Json::array();
    for (const Slice& slice : survey.slices) {
        Json hosts = Json::array();
        for (const HostIndex host : slice.hosts) {
            hosts.append(host_name(survey.cluster, slice.node_set, host));
        }
        slices.append(Json::object({
            {"id", slice.id},
            {"node_set", slice.node_set},
            {"layout", slice.type.text()},
            {"state", state_of(slice)},
            {"hosts", hosts},
            {"job", slice.jobs.empty() ? Json() : Json(slice.jobs.front())},
            {"jobs", slice.jobs},
            {"zone", or_null(slice.zone)},
            {"capacity", slice.attempt > 0 ? Json(name_of(slice.capacity)) : Json()},
            {"age_seconds", age_in_seconds(slice)},
            {"note", or_null(slice.note)},
        }));
    }
    Json sets = Json::array();
    for (const SurveyedSet& set : survey.node_sets) {
        sets.append(Json::object({{"name", set.name},
                                  {"type", set.accelerator},
                                  {"mode", set.is_static ? "static" : "dynamic"},
                                  {"hosts", set.hosts},
                                  {"ready_hosts", set.ready_hosts}}));
    }
    Json waiting = Json::array();
    for (const WaitingJob& job : survey.waiting) {
        waiting.append(Json::object(
            {{"job", job.id}, {"layout", or_null(job.layout)}, {"reason", job.reason}}));
    }
    return Json::object({{"slices", slices}, {"node_sets", sets}, {"waiting", waiting}});
}

std::size_t width_of(const Table& table) {
    constexpr std::size_t gap = 2;
    std::size_t width = 0;
    for (std::size_t column = 0; column < table.front().size(); ++column) {
        const auto size = [&](const auto& row) { return row[column].size(); };
        width += size(*std::ranges::max_element(table, {}, size)) + gap;
    }
    return width - gap;
}

/// A list with blanks after its commas, where lines can then break.
std::string spaced_out(std::string_view list) {
    const auto items = split(list, ',');
    return join(std::vector<std::string>(items.begin(), items.end()), ", ");
}

/// For a table that would be too wide: a paragraph for each row.
void print_paragraphs(const Table& table) {
    constexpr std::size_t longest_unbroken = 56;
    for (const auto& row : std::span(table).subspan(1)) {
        std::vector<std::string> parts;
        for (std::size_t column = 1; column < row.size(); ++column) {
            const std::string& cell = row[column];
            parts.push_back(fmt::format("{}={}", lower(table.front()[column]),
                                        cell.size() > longest_unbroken ? spaced_out(cell) : cell));
        }
        print_field(row.front(), join(parts, " "));
    }
}

void print_slices(const Survey& survey) {
    Table table{{"SLICE", "LAYOUT", "STATE", "JOB", "ZONE", "AGE", "HOSTS"}};
    for (const Slice& slice : survey.slices) {
        const bool is_idle = slice.state == Slice::State::ready && slice.jobs.empty();
        table.push_back(
            {slice.id, slice.type.text(), std::string(is_idle ? "idle" : state_of(slice)),
             slice.jobs.empty() ? "-" : join_numbers(slice.jobs),
             slice.zone.empty() ? "-" : slice.zone, short_duration(age_in_seconds(slice)),
             host_list(survey.cluster, slice.node_set, slice.hosts)});
    }
    width_of(table) <= page_width ? print_table(table) : print_paragraphs(table);
    // What a slice with a job waits for is told with the job.
    for (bool first = true; const Slice& slice : survey.slices) {
        if (slice.jobs.empty() && !slice.note.empty()) {
            fmt::print("{}", std::exchange(first, false) ? "\n" : "");
            print_field(slice.id, printable(slice.note));
        }
    }
}

void print(const Survey& survey) {
    Table sets{{"NODESET", "TYPE", "MODE", "HOSTS", "UP"}};
    for (const SurveyedSet& set : survey.node_sets) {
        sets.push_back({set.name, set.accelerator, set.is_static ? "static" : "dynamic",
                        std::to_string(set.hosts), std::to_string(set.ready_hosts)});
    }
    print_table(sets);
    fmt::print("\n");
    if (survey.slices.empty()) {
        fmt::print("No slices.\n");
    } else {
        print_slices(survey);
    }
    fmt::print("{}", survey.waiting.empty() ? "" : "\nWaiting:\n");
    for (const WaitingJob& job : survey.waiting) {
        print_field(fmt::format("job {}", job.id),
                    printable(job.layout.empty() ? job.reason : job.layout + ": " + job.reason));
    }
}

} // namespace

Result<> run(const StatusOptions& options) {
    const auto survey = survey_cluster();
    if (!survey) {
        return pass_on(survey);
    }
    options.json ? print_json(to_json(*survey)) : print(*survey);
    return {};
}

} // namespace slices
