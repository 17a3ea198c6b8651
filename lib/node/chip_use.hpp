// From samples of a host's chips to reports on a whole job. Each host reports to the job's first
// host, and that one to the controller, which so hears once from a job however many hosts it has.
#pragma once

#include "state/job_history.hpp"

#include <map>

namespace slices {

/// Of those chips of a job that answered on one host. All figures are from 0 to 1.
struct ChipSample {
    std::vector<double> duty; ///< By chip. Empty if none answered.
    double memory = 0;
    bool is_partial = false; ///< Some that were asked have not answered.

    /// Whether any chip works.
    [[nodiscard]] bool is_busy() const;
};

/// The first host gets about four messages a second at most.
inline constexpr Duration between_messages_per_host{250};

/// Times are from any clock that is never set.
struct SamplingPlan {
    SamplingPlan(std::optional<Seconds> stall_after, std::optional<Seconds> idle_notice,
                 std::size_t job_hosts);

    Duration between_samples;
    Duration between_messages; ///< To the first host.
    std::optional<Seconds> idle_after;
    std::size_t hosts;
};

class HostChips {
public:
    /// Hosts of different `rank` in their job send at different times.
    HostChips(const SamplingPlan& plan, std::size_t rank)
        : plan_(plan), due_(plan.between_messages > 3 * plan.between_samples
                                ? plan.between_messages * static_cast<std::int64_t>(rank) /
                                      static_cast<std::int64_t>(plan.hosts)
                                : Duration(0)) {}

    /// Returns what the first host is to be told, if it is time for that.
    std::optional<ChipUse> add(const ChipSample& sample, Duration now);

private:
    SamplingPlan plan_;
    ChipUse unsent_;
    ChipUse sent_;
    Duration due_;
    std::optional<Duration> idle_since_;
};

class JobChips {
public:
    explicit JobChips(const SamplingPlan& plan) : plan_(plan), pause_(plan.between_samples) {}

    void add(const std::string& host, const ChipUse& use, Duration now);
    /// The job is idle only if every one of its hosts has lately said so.
    [[nodiscard]] ChipUse current(Duration now) const;
    /// What the controller is to be told, if it is time for that.
    std::optional<ChipUse> take_report(Duration now);
    /// The controller did not get it, so its seconds go into the next.
    void put_back(const ChipUse& report) { unsent_.add(report); }

private:
    SamplingPlan plan_;
    std::map<std::string, std::pair<ChipUse, Duration>> hosts_;
    ChipUse unsent_;
    ChipUse sent_;
    Duration sent_at_{0};
    Duration pause_;
};

} // namespace slices
