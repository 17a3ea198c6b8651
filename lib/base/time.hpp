#pragma once

#include <chrono>

namespace slices {

using Seconds = std::chrono::seconds;
using Duration = std::chrono::milliseconds;

/// Wall-clock time, since Slurm and the cloud both stamp things with it. Logic takes it as an
/// argument, so that tests and simulations can run on a clock of their own.
using Time = std::chrono::sys_time<Duration>;

inline Time wall_clock() {
    return std::chrono::time_point_cast<Duration>(std::chrono::system_clock::now());
}

} // namespace slices
