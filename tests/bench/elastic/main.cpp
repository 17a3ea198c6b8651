// The work that an elastic job gets done on hosts that fail, beside rigid jobs of each size.
#include "world.hpp"

#include <fmt/core.h>

#include <cstdio>
#include <cstdlib>

int main(int count, char** arguments) try {
    using namespace elastic;
    constexpr int exit_skipped = 77;
    constexpr std::uint32_t least = 16;
    const char* shared = std::getenv("SLICES_SHARED");
    const auto faults =
        Faults::read(count > 1 ? std::filesystem::path(arguments[1])
                               : std::filesystem::path(shared != nullptr ? shared : "../shared") /
                                     "data/faults-a.csv");
    if (!faults) {
        fmt::print(stderr, "{}; usage: bench-elastic FAULTS.csv\n", faults.error().message);
        return count > 1 ? 1 : exit_skipped;
    }
    const double most_work = faults->most_work(least);
    fmt::print(
        "{:.0f} days, in which no job of {} or more slices could do over {:.0f} slice-days\n",
        days(faults->end - Time()), least, most_work);
    fmt::print("{:<14}{:>12}{:>10}{:>8}\n", "", "slice-days", "of that", "runs");
    const auto print = [&](std::uint32_t from, std::uint32_t to) {
        const Outcome outcome = run(*faults, from, to);
        fmt::print("{:<14}{:>12.0f}{:>9.1f}%{:>8}\n",
                   from == to ? fmt::format("slices={}", to)
                              : fmt::format("slices={}-{}", from, to),
                   outcome.work, 100 * outcome.work / most_work, outcome.runs);
    };
    print(least, slice_count);
    for (std::uint32_t size = least; size <= slice_count; ++size) {
        print(size, size);
    }
    return 0;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
