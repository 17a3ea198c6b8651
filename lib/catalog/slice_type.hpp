// A slice as a whole: its shape, the hosts it is made of, and how it is wired.
#pragma once

#include "catalog/geometry.hpp"

#include <array>
#include <optional>
#include <string>
#include <vector>

namespace slices {

/// A legal slice. Two slices of one type are interchangeable. A VM with GPUs, or with no
/// accelerator, is a slice of one host; it has no `family`, and only `hosts`, `api` and `text`
/// apply.
struct SliceType {
    const TpuFamily* family = nullptr;
    Shape shape;
    const MachineType* machine = nullptr;
    bool twisted = false;
    const GpuModel* gpu = nullptr;
    std::uint32_t gpus = 0;

    [[nodiscard]] bool is_tpu() const { return family != nullptr; }
    [[nodiscard]] std::uint32_t hosts() const {
        return is_tpu() ? shape.chips() / machine->chips : 1;
    }
    /// The one that makes it. Only the Cloud TPU API twists a torus.
    [[nodiscard]] TpuApi api() const {
        return twisted ? TpuApi::cloud_tpu : is_tpu() ? family->api : TpuApi::compute_engine;
    }
    /// The layout that asks for it: "v5p=2x2x4", with machine= and twisted= where they are needed.
    /// Other VMs always have their machine type: "t4x2,machine=n1-standard-16".
    [[nodiscard]] std::string text() const;
    [[nodiscard]] std::string google_name() const; ///< "v5p-32"
    [[nodiscard]] Shape host_shape() const;        ///< The chips of one host.
    [[nodiscard]] std::array<bool, 3> wraps() const;
    /// Whether it routes around failed optical links; empty where Google does not say.
    [[nodiscard]] std::optional<bool> ici_resiliency() const;

    bool operator==(const SliceType&) const = default;
};

/// The slice of this shape on `machine`, or on the shape's usual machine type if that is null.
/// A refusal gives the cause and the nearest legal shapes.
Result<SliceType> slice_type(const TpuFamily& family, const Shape& shape,
                             const MachineType* machine = nullptr);

/// The slice that a size's name stands for, given its legal shape. "v5e-8" is not "v5e=2x4".
SliceType sized_slice(const TpuFamily& family, const Shape& shape);

/// The same slice as a twisted torus, where the hardware has one.
Result<SliceType> twist(SliceType type);

/// The machine type of the family's multi-host slices.
const MachineType& usual_machine(const TpuFamily& family);

/// The machine types that a legal shape comes on, the usual one first.
std::vector<const MachineType*> machines_for(const TpuFamily& family, const Shape& shape);

/// Whether one job may have `count` slices of this type.
Result<> check_multislice(const SliceType& type, std::uint32_t count);

} // namespace slices
