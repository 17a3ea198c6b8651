// What sliced has seen since it started, as Prometheus metrics. They name no user and no job.
#pragma once

#include "daemon/health_file.hpp"
#include "gce/compute_cloud.hpp"
#include "ipc/protocol.hpp"
#include "usage/usage_store.hpp"

#include <prometheus/histogram.h>

#include <array>
#include <map>
#include <string>

namespace slices {

struct Samples;

/// What is read afresh for each writing. A pointer is null if that source is unavailable.
struct Readings {
    std::string_view cluster;
    const Health& health;
    const Config* config = nullptr;
    const SlurmView* slurm = nullptr;
    gce::CallCounts calls;
    const UsagePage* usage = nullptr;
};

class Metrics {
public:
    /// Starts each counter of its node sets at 0, or Prometheus would miss the first step.
    void reconfigure(const Config& config);
    /// Called after each step of the reconciler, with its views and its commands.
    void observe(const SlurmView& slurm, const CloudView& cloud,
                 const std::vector<Command>& commands, Time now);

    [[nodiscard]] std::string text(const Readings& readings) const;

private:
    /// What has been counted for a slice's current attempt, so that nothing is counted twice.
    struct Counted {
        std::uint32_t attempt = 0;
        bool awaits_ready = false;
        bool fault = false;
        bool shortage = false;
    };

    /// By node set, zone and kind of capacity.
    using CountsBySource = std::map<std::array<std::string, 3>, std::uint64_t>;

    void observe_time_to_ready(const Slice& slice);
    void write_counts(Samples& out) const;

    std::map<std::string, Counted> counted_; ///< By slice; healthy ready ones are left out.
    std::map<std::string, prometheus::Histogram> time_to_ready_;              ///< By node set.
    std::map<std::string, std::map<std::string_view, std::uint64_t>> faults_; ///< By set and kind.
    CountsBySource stockouts_;
    CountsBySource quota_refusals_;
};

} // namespace slices
