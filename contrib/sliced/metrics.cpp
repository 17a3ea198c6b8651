#include "sliced/metrics.hpp"

#include "state/record.hpp"

#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include <algorithm>

namespace slices {

using prometheus::MetricType;

/// Collects samples for prometheus-cpp to format. Its Registry is not used, because most values
/// are read afresh each time, and a sample must vanish while its source is unavailable.
struct Samples {
    std::string_view cluster;
    std::vector<prometheus::MetricFamily> families;

    /// The samples that follow belong to this family.
    void begin(std::string_view name, MetricType type, std::string help) {
        families.push_back({fmt::format("slices_{}", name), std::move(help), type});
    }

    /// Each sample has the cluster as a label, since one host may serve several clusters' files.
    template <typename Number = int>
    prometheus::ClientMetric& add(std::vector<prometheus::ClientMetric::Label> labels,
                                  Number number = 0) {
        const auto value = static_cast<double>(number);
        labels.insert(labels.begin(), {"cluster", std::string(cluster)});
        // The family's type decides which of the two values is written.
        families.back().metric.push_back(
            {.label = std::move(labels), .counter = {value}, .gauge = {value}});
        return families.back().metric.back();
    }
};

namespace {

constexpr std::string_view noticed_fault = "notice";
constexpr std::string_view cloud_fault = "cloud";
constexpr std::string_view host_fault = "host";

prometheus::Histogram::BucketBoundaries ready_bounds() {
    return {10, 30, 60, 120, 180, 300, 600, 900, 1800, 3600, 14400};
}

/// The label of the slice's fault; empty if it has none.
std::string_view fault_of(const SliceReport& report, const CloudSlice* in_cloud,
                          std::optional<Command::Kind> fault_command, Time now) {
    const Slice& slice = report.slice;
    if (report.noticed) {
        return noticed_fault;
    }
    if (slice.state == Slice::State::deleting || (slice.lease_ends && now >= *slice.lease_ends)) {
        return {};
    }
    if (fault_command == Command::Kind::lose ||
        (in_cloud != nullptr && in_cloud->phase == CloudSlice::Phase::broken)) {
        return cloud_fault;
    }
    return fault_command ? host_fault : std::string_view();
}

void write_health(Samples& out, const Health& health) {
    out.begin("last_round_timestamp_seconds", MetricType::Gauge,
              "When sliced wrote these metrics.");
    out.add({}, std::chrono::floor<Seconds>(health.written).time_since_epoch().count());
    out.begin("trouble", MetricType::Gauge,
              "Whether sliced has trouble with this; sslice status says what.");
    for (const char* subject : subjects::all) {
        out.add({{"subject", subject}}, health.troubles.count(subject));
    }
}

void write_slices(Samples& out, const Config& config, const SlurmView& slurm, Time now) {
    std::map<std::pair<std::string_view, Slice::State>, std::uint64_t> counts;
    std::map<std::string_view, Time> waited_for;
    for (const SliceReport& report : slurm.slices) {
        const Slice& slice = report.slice;
        ++counts[{slice.node_set, slice.state}];
        if (slice.is_being_made() && !slice.jobs.empty()) {
            Time& since = waited_for.try_emplace(slice.node_set, now).first->second;
            since = std::min(since, slice.made);
        }
    }
    out.begin("in_state", MetricType::Gauge, "Slices in each state. A VM without TPUs is one.");
    for (const NodeSet& set : config.node_sets) {
        using enum Slice::State;
        for (const auto state : {wanted, ordered, registering, ready, deleting}) {
            out.add({{"node_set", set.name}, {"state", std::string(name_of(state))}},
                    counts[{set.name, state}]);
        }
    }
    out.begin("longest_wait_seconds", MetricType::Gauge,
              "The age of the oldest slice that a job still waits for.");
    for (const NodeSet& set : config.node_sets) {
        const auto since = waited_for.try_emplace(set.name, now).first->second;
        out.add({{"node_set", set.name}}, std::chrono::floor<Seconds>(now - since).count());
    }
    out.begin("paused", MetricType::Gauge, "Whether the node set is paused.");
    for (const NodeSet& set : config.node_sets) {
        out.add({{"node_set", set.name}}, slurm.paused.count(set.name));
    }
}

void write_usage(Samples& out, const Config& config, const Usage& usage) {
    std::map<std::pair<std::string_view, bool>, double> seconds;
    std::map<std::pair<std::string_view, bool>, double> costs;
    for (const auto& [key, amount] : usage) {
        costs[{key.node_set, key.is_busy}] += amount.cost;
        seconds[{key.node_set, key.is_busy}] += amount.chip_seconds;
    }
    const auto write = [&](std::string_view name, const char* help, auto& values) {
        out.begin(name, MetricType::Counter, help);
        for (const NodeSet& set : config.node_sets) {
            for (const bool is_busy : {true, false}) {
                out.add({{"node_set", set.name}, {"use", is_busy ? "busy" : "idle"}},
                        values[{set.name, is_busy}]);
            }
        }
    };
    write("chip_seconds_total", "Time that chips were up, with a job or without.", seconds);
    write("cost_total", "What VMs have cost by the site's prices, with a job or without.", costs);
}

void write_budgets(Samples& out, const std::vector<BudgetFigures>& budgets) {
    const auto write = [&](std::string_view name, const char* help,
                           double BudgetFigures::* figure) {
        out.begin(name, MetricType::Gauge, help);
        for (const BudgetFigures& budget : budgets) {
            out.add({{"budget", budget.name}}, budget.*figure);
        }
    };
    write("budget_limit", "What a budget allows in each period.", &BudgetFigures::limit);
    write("budget_spent", "What it has spent in this period.", &BudgetFigures::spent);
    write("budget_reserved", "What its jobs with a bound may yet cost.", &BudgetFigures::reserved);
}

/// A node set without samples has none of these, since its use is unknown.
void write_chip_use(Samples& out, const std::map<std::string, ChipFigures>& sets) {
    const auto write = [&](std::string_view name, const char* help, const auto& figure) {
        out.begin(name, MetricType::Gauge, help);
        for (const auto& [set, chips] : sets) {
            out.add({{"node_set", set}}, figure(chips));
        }
    };
    write("chips_sampled", "Chips of running jobs that have given a sample.",
          std::mem_fn(&ChipFigures::sampled));
    write("chips_idle", "Those of them whose job has used none for IdleNotice.",
          std::mem_fn(&ChipFigures::idle));
    write("chip_duty_ratio", "Their mean duty cycle.",
          [](const ChipFigures& chips) { return chips.busy / chips.sampled; });
    write("chip_memory_ratio", "The mean part of their memory that is in use.",
          [](const ChipFigures& chips) { return chips.memory / chips.sampled; });
}

void write_calls(Samples& out, const gce::CallCounts& calls) {
    out.begin("cloud_calls_total", MetricType::Counter,
              "Calls to Google, by HTTP status; 0 is no reply.");
    for (const auto& [call, count] : calls) {
        out.add({{"method", call.first}, {"code", std::to_string(call.second)}}, count);
    }
}

} // namespace

void Metrics::observe(const SlurmView& slurm, const CloudView& cloud,
                      const std::vector<Command>& commands, Time now) {
    std::map<std::string_view, Command::Kind> fault_commands;
    for (const Command& command : commands) {
        if (command.kind == Command::Kind::lose || command.kind == Command::Kind::retire ||
            command.kind == Command::Kind::remake) {
            fault_commands[command.id] = command.kind;
        }
    }
    std::map<std::string, Counted> before = std::exchange(counted_, {});
    for (const SliceReport& report : slurm.slices) {
        const Slice& slice = report.slice;
        const auto fault_command = fault_commands.contains(slice.id)
                                       ? std::optional(fault_commands[slice.id])
                                       : std::nullopt;
        const bool is_healthy =
            slice.state == Slice::State::ready && !report.noticed && !fault_command;
        if (is_healthy && !before.contains(slice.id)) {
            continue;
        }
        Counted counted = before[slice.id];
        if (std::exchange(counted.attempt, slice.attempt) != slice.attempt) {
            counted.fault = counted.shortage = false;
        }
        if (std::exchange(counted.awaits_ready, slice.is_being_made()) &&
            slice.state == Slice::State::ready) {
            observe_time_to_ready(slice);
        }
        const auto entry = cloud.slices.find(slice.id);
        const CloudSlice* in_cloud =
            entry != cloud.slices.end() && entry->second.attempt == slice.attempt ? &entry->second
                                                                                  : nullptr;
        if (const auto fault = fault_of(report, in_cloud, fault_command, now);
            !fault.empty() && !std::exchange(counted.fault, true)) {
            ++faults_[slice.node_set][fault];
        }
        const ErrorKind lack = in_cloud != nullptr && in_cloud->problem ? in_cloud->problem->kind
                                                                        : ErrorKind::transient;
        if ((lack == ErrorKind::stockout || lack == ErrorKind::quota) &&
            !std::exchange(counted.shortage, true)) {
            CountsBySource& counts = lack == ErrorKind::stockout ? stockouts_ : quota_refusals_;
            ++counts[{slice.node_set, slice.zone, std::string(name_of(slice.capacity))}];
        }
        if (!is_healthy || counted.fault) {
            counted_[slice.id] = counted;
        }
    }
}

void Metrics::observe_time_to_ready(const Slice& slice) {
    const double seconds =
        std::max(std::chrono::duration<double>(slice.since - slice.made).count(), 0.0);
    time_to_ready_.try_emplace(slice.node_set, ready_bounds()).first->second.Observe(seconds);
}

void Metrics::reconfigure(const Config& config) {
    for (const NodeSet& set : config.node_sets) {
        time_to_ready_.try_emplace(set.name, ready_bounds());
        for (const std::string_view kind : {noticed_fault, cloud_fault, host_fault}) {
            faults_[set.name].try_emplace(kind);
        }
        for (const std::string& zone : set.zones) {
            for (const Capacity capacity : set.capacity) {
                const std::array source{set.name, zone, std::string(name_of(capacity))};
                stockouts_.try_emplace(source);
                quota_refusals_.try_emplace(source);
            }
        }
    }
}

void Metrics::write_counts(Samples& out) const {
    out.begin("time_to_ready_seconds", MetricType::Histogram,
              "From wanting a slice until it is ready.");
    for (const auto& [set, histogram] : time_to_ready_) {
        out.add({{"node_set", set}}).histogram = histogram.Collect().histogram;
    }
    out.begin("faults_total", MetricType::Counter,
              "Slices lost, by where the first sign of it came from.");
    for (const auto& [set, kinds] : faults_) {
        for (const auto& [kind, count] : kinds) {
            out.add({{"node_set", set}, {"kind", std::string(kind)}}, count);
        }
    }
    const auto write = [&](std::string_view name, const char* help, const CountsBySource& counts) {
        out.begin(name, MetricType::Counter, help);
        for (const auto& [source, count] : counts) {
            out.add({{"node_set", source[0]}, {"zone", source[1]}, {"capacity", source[2]}}, count);
        }
    };
    write("stockouts_total", "Attempts at a slice that found no capacity.", stockouts_);
    write("quota_refusals_total", "Attempts at a slice that found no quota.", quota_refusals_);
}

std::string Metrics::text(const Readings& readings) const {
    Samples out{readings.cluster};
    write_health(out, readings.health);
    write_counts(out);
    if (readings.config != nullptr && readings.slurm != nullptr) {
        write_slices(out, *readings.config, *readings.slurm, readings.health.written);
    }
    if (readings.config != nullptr && readings.usage != nullptr) {
        write_usage(out, *readings.config, readings.usage->usage);
        write_budgets(out, readings.usage->budgets);
        write_chip_use(out, readings.usage->chips);
    }
    write_calls(out, readings.calls);
    return prometheus::TextSerializer().Serialize(out.families);
}

} // namespace slices
