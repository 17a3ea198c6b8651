// What a job's time went on, what it has cost, and how its chips were used: all that its receipt
// shows. It lies beside the job's record in AdminComment, so Slurm saves it, applies PrivateData to
// it, and passes it to slurmdbd. It changes only when the job's activity or hourly cost does, or a
// report of its chips comes, so readers bring it up to date with `close`.
#pragma once

#include "base/time.hpp"

#include <array>
#include <optional>
#include <string>
#include <vector>

namespace slices {

enum class Activity : std::uint8_t {
    queue,    ///< It could start, but has no hosts.
    capacity, ///< The cloud has yet to grant its slices.
    boot,
    running,
    faults,   ///< It hangs, or has lost a slice without warning and is being requeued.
    restarts, ///< It has been warned, and saves its work or is being requeued.
    none,     ///< It has not begun, or has ended.
};

inline constexpr std::array counted_activities{Activity::queue,  Activity::capacity,
                                               Activity::boot,   Activity::running,
                                               Activity::faults, Activity::restarts};

std::string_view name_of(Activity activity);

/// Of all the chips of a job that gave a sample.
struct ChipUse {
    std::uint32_t chips = 0; ///< In the last sample. The next three are unknown if it is 0.
    double duty = 0;         ///< From 0 to 1, as `memory` is.
    double memory = 0;
    bool is_idle = false; ///< All its chips have been idle for its node set's IdleNotice.
    double chip_seconds = 0;
    double busy_chip_seconds = 0;
    double peak_memory = 0;

    /// Takes the last sample from `later`, and adds its seconds.
    void add(const ChipUse& later);
    [[nodiscard]] std::optional<double> mean_duty() const;

    static ChipUse parse(std::string_view text);
    [[nodiscard]] std::string text() const;

    bool operator==(const ChipUse&) const = default;
};

/// An agent reports at least twice in this time, so an older sample says nothing of the present.
inline constexpr Seconds chip_report_lifetime = std::chrono::minutes(11);

/// How a run ended, as `sslice job` prints it.
namespace ended_by {
inline constexpr std::string_view completed = "completed", failed = "failed",
                                  cancelled = "cancelled", timeout = "timeout", fault = "fault",
                                  preemption = "preemption", maintenance = "maintenance",
                                  lease = "lease", stall = "stall", growth = "growth",
                                  other_job = "other-job", requeue = "requeue", budget = "budget",
                                  max_cost = "max-cost";
} // namespace ended_by

/// Whether the job's record says why such a run ended.
bool has_cause(std::string_view ending);

struct JobHistory {
    struct Span {
        Activity activity = Activity::none;
        Seconds length{0};

        bool operator==(const Span&) const = default;
    };

    struct Run {
        Time start;
        Seconds length{0}; ///< Once it has ended.
        std::uint32_t hosts = 0;
        std::string zone;
        std::string capacity;
        std::string layout;
        std::string ended_by; ///< Empty while it lasts.
        std::string cause;

        bool operator==(const Run&) const = default;
    };

    /// Only the latest are kept, since every squeue is sent the whole text.
    static constexpr std::size_t most_spans = 100;
    static constexpr std::size_t most_runs = 20;

    Activity activity = Activity::none;
    Time updated;                                            ///< `spans` and `cost` reach to here.
    std::vector<Span> spans;                                 ///< Without gaps, the oldest first.
    std::array<Seconds, counted_activities.size()> totals{}; ///< Older spans count too.
    std::vector<Run> runs;
    std::uint32_t earlier_runs = 0;
    std::optional<double> cost; ///< Empty if nothing that it had was priced.
    double hourly_cost = 0;
    ChipUse chips;
    Time chips_reported;

    /// Counts the present activity and cost until `now`.
    void advance(Time now);
    /// As much of the latest span as lies after `from` was spent on `what` after all.
    void revise(Time from, Activity what);
    /// A job that has had no activity since it became eligible has been in the queue.
    void enter_queue(Time eligible, Time now);
    /// From `updated` on. It is empty if nothing that the job has is priced.
    void set_hourly_cost(std::optional<double> hourly);
    void begin_run(Run run);
    /// Does nothing unless a run is open.
    void end_run(std::string_view how);
    /// For a reader: the history as of `until`, which is now or the job's end. `how` is how it
    /// ended, if it has.
    void close(std::optional<Time> eligible, Time until, std::string_view how);

    [[nodiscard]] bool has_open_run() const {
        return !runs.empty() && runs.back().ended_by.empty();
    }
    [[nodiscard]] Seconds total(Activity of) const {
        return totals.at(static_cast<std::size_t>(of));
    }
    [[nodiscard]] double cost_at(Time time) const;
    /// The part of its time on VMs in which it ran. Empty if it has had none.
    [[nodiscard]] std::optional<double> goodput() const;

    /// Empty of everything if the comment has none.
    static JobHistory find_in(std::string_view admin_comment);
    static std::string erased_from(std::string_view admin_comment);
    /// `admin_comment` with this in place of any other history.
    [[nodiscard]] std::string put_in(std::string_view admin_comment) const;

    bool operator==(const JobHistory&) const = default;
};

/// One line: "ran 1:02:03 in 2 runs; boot 4:10, faults 0:12; goodput 93%; cost 3.50".
std::string summary_of(const JobHistory& history);

/// "0:07", "12:00", "1:02:03" or "2-01:02:03", as squeue prints times.
std::string elapsed_text(Seconds time);

} // namespace slices
