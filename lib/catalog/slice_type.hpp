// The rules of TPU geometry: which shapes exist, and what hosts they are made of.
#pragma once

#include "catalog/catalog.hpp"

#include <array>
#include <optional>
#include <string>
#include <vector>

namespace slices {

/// A legal slice. Two slices of one type are interchangeable.
struct SliceType {
    const TpuFamily* family = nullptr;
    Shape shape;
    const MachineType* machine = nullptr;
    bool twisted = false;

    [[nodiscard]] std::uint32_t hosts() const { return shape.chips() / machine->chips; }
    [[nodiscard]] std::string text() const;        ///< "v5p=2x2x4"
    [[nodiscard]] std::string google_name() const; ///< "v5p-32"
    [[nodiscard]] Shape host_shape() const;        ///< The chips of one host.
    [[nodiscard]] std::array<bool, 3> wraps() const;

    bool operator==(const SliceType&) const = default;
};

/// The slice of this shape on `machine`, or on the shape's usual machine type if that is null.
/// A refusal gives the cause and the nearest legal shapes.
Result<SliceType> slice_type(const TpuFamily& family, const Shape& shape,
                             const MachineType* machine = nullptr);

/// The machine type of the family's multi-host slices.
const MachineType& usual_machine(const TpuFamily& family);

/// The legal shape of this many chips that is nearest a cube.
std::optional<Shape> default_shape(const TpuFamily& family, std::uint32_t chips);

/// Every legal shape, by chips and then by axes.
std::vector<Shape> legal_shapes(const TpuFamily& family);

/// Whether one job may have `count` slices of this type.
Result<> check_multislice(const SliceType& type, std::uint32_t count);

} // namespace slices
