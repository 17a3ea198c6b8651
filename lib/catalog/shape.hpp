#pragma once

#include "base/result.hpp"

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace slices {

/// Chips along each axis. Says nothing about whether any hardware comes in this shape.
struct Shape {
    std::array<std::uint32_t, 3> axes{1, 1, 1}; ///< A 2D shape ends in 1.
    std::uint32_t rank = 0;                     ///< 2 or 3.

    /// Reads "2x2x4". The chip count of the result fits 32 bits.
    static Result<Shape> parse(std::string_view text);

    [[nodiscard]] constexpr std::uint32_t chips() const { return axes[0] * axes[1] * axes[2]; }
    [[nodiscard]] std::string text() const;

    bool operator==(const Shape&) const = default;
};

} // namespace slices
