#include "catalog/shape.hpp"

#include "base/text.hpp"

#include <limits>

namespace slices {

Result<Shape> Shape::parse(std::string_view text) {
    const std::string lowered = lower(text);
    const auto pieces = split(lowered, 'x');
    if (pieces.size() < 2 || pieces.size() > 3) {
        return refuse("a shape is two or three numbers joined by x");
    }
    Shape shape;
    std::uint64_t chips = 1;
    for (const auto piece : pieces) {
        if (piece.empty()) {
            return refuse("an axis is missing");
        }
        if (piece.find_first_not_of("0123456789") != std::string_view::npos) {
            return refuse("the axis {} is not a whole number", printable(piece));
        }
        if (piece.front() == '0') {
            return refuse("an axis is at least 1, and has no leading zero");
        }
        const auto length = parse_number(piece);
        chips *= length.value_or(1);
        if (!length || chips > std::numeric_limits<std::uint32_t>::max()) {
            return refuse("the shape has too many chips to count");
        }
        shape.axes.at(shape.rank++) = *length;
    }
    return shape;
}

std::string Shape::text() const {
    return rank == 3 ? fmt::format("{}x{}x{}", axes[0], axes[1], axes[2])
                     : fmt::format("{}x{}", axes[0], axes[1]);
}

} // namespace slices
