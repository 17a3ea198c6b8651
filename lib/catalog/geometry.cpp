#include "catalog/geometry.hpp"

#include "base/text.hpp"

#include <algorithm>
#include <span>

namespace slices {
namespace {

std::uint32_t chips_per_cube(const TpuPod& pod) {
    return pod.cube_edge * pod.cube_edge * pod.cube_edge;
}

/// The legal shapes of just this size, by axes.
std::vector<Shape> shapes_of_size(const TpuPod& pod, std::uint32_t chips) {
    std::vector<Shape> shapes;
    for (const auto& listed : pod.listed_shapes) {
        if (listed.chips() == chips) {
            shapes.push_back(listed);
        }
    }
    const std::uint32_t edge = pod.cube_edge;
    if (edge == 0 || chips > pod.max_slice_chips) {
        return shapes;
    }
    for (std::uint32_t x = edge; x * x * x <= chips; x += edge) {
        for (std::uint32_t y = x; x * y * y <= chips; y += edge) {
            if (chips % (x * y * edge) == 0) {
                shapes.push_back({{x, y, chips / (x * y)}, 3});
            }
        }
    }
    return shapes;
}

/// The chip counts that some slice has, in rising order.
std::vector<std::uint32_t> legal_sizes(const TpuPod& pod) {
    std::vector<std::uint32_t> sizes;
    for (const auto& listed : pod.listed_shapes) {
        if (sizes.empty() || sizes.back() != listed.chips()) {
            sizes.push_back(listed.chips());
        }
    }
    const std::uint32_t cube = chips_per_cube(pod);
    for (std::uint32_t chips = cube; cube != 0 && chips <= pod.max_slice_chips; chips += cube) {
        sizes.push_back(chips);
    }
    return sizes;
}

/// Why a shape does not exist, when no order of its axes is legal.
std::string why_illegal(const TpuFamily& family, const Shape& shape) {
    const TpuPod& pod = family.pod;
    if (const auto rank = pod.listed_shapes.front().rank; shape.rank != rank) {
        return fmt::format("a {} shape has {} axes", family.name, rank);
    }
    if (shape.chips() > pod.max_slice_chips) {
        return fmt::format("that is {} chips, and the largest {} slice has {}", shape.chips(),
                           family.name, pod.max_slice_chips);
    }
    if (pod.cube_edge != 0 && shape.chips() >= chips_per_cube(pod)) {
        return fmt::format("from {} chips up, every axis is a multiple of {}", chips_per_cube(pod),
                           pod.cube_edge);
    }
    const std::string scope =
        pod.cube_edge == 0 ? "" : fmt::format(" of under {} chips", chips_per_cube(pod));
    return fmt::format("a {} slice{} is {}", family.name, scope,
                       either(pod.listed_shapes, [](const Shape& each) { return each.text(); }));
}

} // namespace

std::string shape_layout(const TpuFamily& family, const Shape& shape) {
    return fmt::format("{}={}", family.name, shape.text());
}

Result<> check_shape(const TpuFamily& family, const Shape& shape) {
    for (const auto& legal : shapes_of_size(family.pod, shape.chips())) {
        if (legal == shape) {
            return {};
        }
        if (legal.rank == shape.rank && std::ranges::is_permutation(legal.axes, shape.axes)) {
            const bool rises = std::ranges::is_sorted(std::span(legal.axes).first(legal.rank));
            return refuse("{}; try {}",
                          rises ? "axes must not decrease" : "its axes go in another order",
                          shape_layout(family, legal));
        }
    }
    return refuse("{}; try {}", why_illegal(family, shape),
                  either(nearest_in_size(default_shapes(family), shape.chips()),
                         [&](const Shape& near) { return shape_layout(family, near); }));
}

std::vector<Shape> legal_shapes(const TpuFamily& family) {
    std::vector<Shape> shapes;
    for (const auto chips : legal_sizes(family.pod)) {
        const auto more = shapes_of_size(family.pod, chips);
        shapes.insert(shapes.end(), more.begin(), more.end());
    }
    return shapes;
}

std::optional<Shape> default_shape(const TpuFamily& family, std::uint32_t chips) {
    const auto shapes = shapes_of_size(family.pod, chips);
    if (shapes.empty()) {
        return std::nullopt;
    }
    return std::ranges::min(shapes, {}, [](const Shape& shape) {
        return shape.axes[0] + shape.axes[1] + shape.axes[2];
    });
}

std::vector<Shape> default_shapes(const TpuFamily& family) {
    std::vector<Shape> shapes;
    for (const auto chips : legal_sizes(family.pod)) {
        shapes.push_back(*default_shape(family, chips));
    }
    return shapes;
}

std::vector<Shape> nearest_in_size(const std::vector<Shape>& shapes, std::uint64_t chips) {
    const auto above =
        std::ranges::find_if(shapes, [&](const Shape& shape) { return shape.chips() >= chips; });
    if (above != shapes.end() && above->chips() == chips) {
        return {*above};
    }
    return {above == shapes.begin() ? above : above - 1, above == shapes.end() ? above : above + 1};
}

bool is_whole_cubes(const TpuFamily& family, const Shape& shape) {
    const std::uint32_t edge = family.pod.cube_edge;
    return edge != 0 &&
           std::ranges::all_of(shape.axes, [&](std::uint32_t axis) { return axis % edge == 0; });
}

bool can_twist(const TpuFamily& family, const Shape& shape) {
    const auto [x, y, z] = shape.axes;
    return family.pod.twists && is_whole_cubes(family, shape) && z == 2 * x && (y == x || y == z);
}

std::vector<Shape> twisted_shapes(const TpuFamily& family) {
    auto shapes = legal_shapes(family);
    std::erase_if(shapes, [&](const Shape& shape) { return !can_twist(family, shape); });
    return shapes;
}

std::string size_name(const TpuFamily& family, std::uint32_t chips) {
    return fmt::format("{}-{}", family.alias.empty() ? family.name : family.alias,
                       chips * family.chip.tensor_cores);
}

} // namespace slices
