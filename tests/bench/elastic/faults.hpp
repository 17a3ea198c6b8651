// A trace of hosts' faults and repairs.
#pragma once

#include "base/time.hpp"

#include <cstdint>
#include <filesystem>
#include <set>
#include <vector>

namespace elastic {

using slices::Time;

inline constexpr std::uint32_t slice_count = 25;
inline constexpr std::uint32_t slice_hosts = 16;

struct Faults {
    struct Fault {
        Time start;
        Time repaired;
    };

    /// Lines of start_day,end_day,host after a heading. Hosts are put in slices by their numbers.
    static slices::Result<Faults> read(const std::filesystem::path& file);

    /// Whether one of the slice's hosts is out at some time from `from` to `to`.
    [[nodiscard]] bool strikes(std::uint32_t slice, Time from, Time to) const;
    /// In slice-days: what a job of `least` or more slices could do if it lost no time at all.
    [[nodiscard]] double most_work(std::uint32_t least) const;

    std::vector<std::vector<Fault>> by_slice{slice_count};
    std::set<Time> moments; ///< At which anything changes.
    Time end;               ///< The start of the last fault.
};

inline double days(slices::Duration time) {
    return std::chrono::duration<double, std::chrono::days::period>(time).count();
}

} // namespace elastic
