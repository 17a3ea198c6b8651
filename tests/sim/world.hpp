// What the parts of a simulation share: the clock, the dice, and the story of what happened.
#pragma once

#include "base/time.hpp"

#include <fmt/core.h>

#include <cstdint>
#include <iterator>
#include <random>
#include <stdexcept>

namespace slices::sim {

/// A rule was broken.
struct Violation : std::runtime_error {
    using runtime_error::runtime_error;
};

template <typename... Arguments>
void require(bool holds, fmt::format_string<Arguments...> otherwise, Arguments&&... arguments) {
    if (!holds) {
        throw Violation(fmt::format(otherwise, std::forward<Arguments>(arguments)...));
    }
}

/// It uses no distribution of the standard library, so a seed means the same with every compiler.
class World {
public:
    World(std::uint64_t seed, bool is_told) : random_(seed), is_told_(is_told) {}

    [[nodiscard]] Time now() const { return start + elapsed_; }
    [[nodiscard]] bool is_told() const { return is_told_; }
    void pass(Duration time) { elapsed_ += time; }

    std::uint64_t new_seed() { return random_(); }
    std::uint32_t below(std::size_t limit) { return static_cast<std::uint32_t>(random_() % limit); }
    bool one_in(std::uint32_t tries) { return below(tries) == 0; }
    Duration up_to(Duration longest) {
        return Duration(below(static_cast<std::size_t>(longest.count())));
    }
    template <typename Range>
    auto& one_of(Range& range) {
        return *std::next(std::begin(range), below(std::size(range)));
    }

    template <typename... Arguments>
    void tell(fmt::format_string<Arguments...> what, Arguments&&... arguments) const {
        if (is_told_) {
            fmt::print("# {:8} ms  {}\n", elapsed_.count(),
                       fmt::format(what, std::forward<Arguments>(arguments)...));
        }
    }

private:
    static constexpr Time start{Seconds(1'800'000'000)};

    std::mt19937_64 random_;
    Duration elapsed_{0};
    bool is_told_;
};

} // namespace slices::sim
