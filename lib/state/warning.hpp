// What the controller sends to each host of a job whose run is about to be cut short.
#pragma once

#include "base/time.hpp"

#include <csignal>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace slices {

struct Warning {
    enum class Target {
        programs,        ///< Every program of the job.
        script,          ///< The batch script alone, as --signal=B: asks.
        script_programs, ///< What the script runs itself. Slurm has signalled the steps.
    };

    Target target = Target::programs;
    int signal = SIGTERM;
    Time deadline; ///< The earliest time at which the hosts may go.
    std::string cause;

    static std::optional<Warning> parse(std::string_view text);
    [[nodiscard]] std::string text() const;

    /// No host is told how long its notice is, so this only bounds the wait for a hung program.
    [[nodiscard]] Time end_of_saving() const { return deadline + std::chrono::minutes(10); }
};

/// Where the job's agent listens on each of its hosts.
std::string agent_socket(std::uint32_t job);

/// Where the agent keeps the last warning, for the job's steps on that host.
std::string warning_file(std::uint32_t job);

/// `sslice done` sends this as the job's Comment, which its owner may update. It is not stored.
inline constexpr std::string_view done_comment = "slices:done";

/// The agent on a job's batch host sends this in the same way, when the job has stalled.
inline constexpr std::string_view stalled_comment = "slices:stalled";

/// The agent on a job's first host sends this, and then a `ChipUse`.
inline constexpr std::string_view chip_use_comment = "slices:chips ";

/// Where the job's steps on a host list those of them that have had a task fail.
std::string failed_steps_file(std::uint32_t job);

/// What srun returns for tasks that were warned and exited with 0: a shell's status for SIGTERM.
inline constexpr int interrupted_status = 128 + SIGTERM;

/// From the controller to the script, srun or salloc of a job that has hosts of ours.
inline constexpr const char* on_slices_variable = "SLURM_SLICES_JOB";

/// From the controller to a batch script's next run: why the last one was cut short.
inline constexpr const char* interruption_variable = "SLURM_SLICES_INTERRUPTION";

} // namespace slices
