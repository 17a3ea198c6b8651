#include "host/seat.hpp"

#include "base/text.hpp"
#include "placement/task_count.hpp"

#include <algorithm>

namespace slices {
namespace {

std::uint32_t tasks_on(const Task& task, std::string_view host) {
    const auto found = task.tasks_on.find(host);
    return found != task.tasks_on.end() ? found->second : 0;
}

/// The fewest and the most tasks that the step has on a host of the slice.
std::pair<std::uint32_t, std::uint32_t> task_range(const HostBriefing& briefing, const Slice& slice,
                                                   const Task& task) {
    std::pair<std::uint32_t, std::uint32_t> range{UINT32_MAX, 0};
    for (const HostIndex host : slice.hosts) {
        const auto tasks = tasks_on(task, briefing.name_of(slice, host));
        range = {std::min(range.first, tasks), std::max(range.second, tasks)};
    }
    return range;
}

std::optional<Multislice> multislice_of(const HostBriefing& briefing, const Slice& own,
                                        const Task& task) {
    std::vector<const Slice*> covered;
    for (const Slice& slice : briefing.job.slices) {
        if (&slice == &own ||
            (slice.type == own.type && task_range(briefing, slice, task).first > 0)) {
            covered.push_back(&slice);
        }
    }
    const Slice& first = *covered.front();
    Multislice multislice{
        .slices = static_cast<std::uint32_t>(covered.size()),
        .id = static_cast<std::uint32_t>(std::ranges::find(covered, &own) - covered.begin()),
        .coordinator = briefing.address_of(first, briefing.job.first_worker(first))};
    const Ensemble& ensemble = briefing.job.ensemble;
    const std::size_t ensemble_hosts = ensemble.slices * own.hosts.size();
    if (covered.size() == briefing.job.slices.size() && tasks_on(task, ensemble.first_host) > 0 &&
        task.tasks_on.size() >= ensemble_hosts &&
        std::ranges::none_of(ensemble.components,
                             [&](auto component) { return task.left_out.contains(component); })) {
        multislice = {ensemble.slices, ensemble.before + multislice.id,
                      ensemble.first_address.empty() ? ensemble.first_worker
                                                     : ensemble.first_address};
    }
    // A job that named no layout was given its hosts, and never asked for them to be joined.
    const bool wanted = !briefing.job.layout.empty() && multislice.slices > 1;
    return wanted ? std::optional(std::move(multislice)) : std::nullopt;
}

/// Gives the task its run of the step's chips: the one that Slurm bound it to, if there is one.
void take_chips(Seat& seat, const Task& task) {
    const std::size_t each = seat.host_chips.size() / seat.tasks_per_host;
    seat.place = seat.tasks_per_host > 1 ? task.local_id : 0;
    if (task.own_chips.size() == each) {
        const auto first = std::ranges::find(seat.host_chips, task.own_chips.front());
        seat.place = static_cast<std::uint32_t>((first - seat.host_chips.begin()) / each);
        seat.chips = task.own_chips;
        return;
    }
    for (std::size_t chip = 0; chip < each; ++chip) {
        seat.chips.push_back(seat.host_chips.at(seat.place * each + chip));
    }
}

} // namespace

Result<std::optional<Seat>> seat_of(const HostBriefing& briefing, const Task& task) {
    const Slice* slice = briefing.slice();
    if (slice == nullptr || task.step_chips.empty()) {
        return std::nullopt;
    }
    const SliceType& type = slice->type;
    Seat seat{.type = {type.family, type.host_shape(), type.machine},
              .hosts = {"localhost"},
              .host_chips = task.step_chips};
    if (task.is_alone) {
        take_chips(seat, task);
        return seat;
    }

    const auto [fewest, most] = task_range(briefing, *slice, task);
    const std::size_t chips = task.step_chips.size();
    const bool has_slice = fewest > 0 && chips == type.machine->chips;
    seat.tasks_per_host = tasks_on(task, briefing.name);
    if (const auto even =
            check_task_count(has_slice ? fewest : seat.tasks_per_host,
                             has_slice ? most : seat.tasks_per_host, chips, *type.family);
        !even) {
        return pass_on(even);
    }
    take_chips(seat, task);
    if (!has_slice) {
        return seat;
    }

    seat.type = type;
    seat.multislice = multislice_of(briefing, *slice, task);
    if (briefing.workers.size() > 1) {
        seat.hosts.clear();
        seat.hosts.reserve(briefing.workers.size());
        for (const HostIndex host : briefing.workers) {
            seat.hosts.push_back(briefing.address_of(*slice, host));
        }
        const std::string address = briefing.address_for(briefing.name);
        seat.worker = static_cast<std::uint32_t>(
            std::ranges::find(seat.hosts, address.empty() ? briefing.name : address) -
            seat.hosts.begin());
    }
    return seat;
}

std::vector<std::uint32_t> parse_task_counts(std::string_view text) {
    constexpr std::uint32_t most_hosts = 65536;
    std::vector<std::uint32_t> counts;
    for (const auto run : split(text, ',')) {
        const auto times = run.ends_with(')') ? run.find("(x") : std::string_view::npos;
        const auto count = parse_number(run.substr(0, times));
        const auto hosts = times == std::string_view::npos
                               ? 1
                               : parse_number(run.substr(times + 2, run.size() - times - 3));
        if (!count || !hosts || counts.size() + *hosts > most_hosts) {
            return {};
        }
        counts.insert(counts.end(), *hosts, *count);
    }
    return counts;
}

bool is_prompt(const std::vector<std::string>& command) {
    if (command.empty()) {
        return false;
    }
    const std::string program = command.front().substr(command.front().rfind('/') + 1);
    constexpr std::array shells{"sh", "bash", "csh", "dash", "fish", "ksh", "tcsh", "zsh"};
    const bool can_prompt = std::ranges::count(shells, program) > 0 ||
                            program.starts_with("python") || program.starts_with("ipython");
    return can_prompt && std::all_of(command.begin() + 1, command.end(),
                                     [](const std::string& word) { return word.starts_with('-'); });
}

} // namespace slices
