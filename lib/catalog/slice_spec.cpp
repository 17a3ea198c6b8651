#include "catalog/slice_spec.hpp"

#include "base/text.hpp"

#include <algorithm>
#include <span>

namespace slices {

std::string SliceSpec::text() const {
    if (!has_tpus()) {
        return fmt::format("{},machine={}",
                           gpu != nullptr ? fmt::format("{}x{}", gpu->name, gpus) : "cpu",
                           machine->name);
    }
    std::string result = shape_layout(*family, shape);
    if (machine != machines_for(*family, shape).front()) {
        result += fmt::format(",machine={}", machine->name);
    }
    return twisted ? result + ",twisted=yes" : result;
}

std::string SliceSpec::google_name() const {
    return size_name(*family, shape.chips());
}

Shape SliceSpec::host_shape() const {
    return machine->shape;
}

std::array<bool, 3> SliceSpec::wraps() const {
    std::array<bool, 3> result{};
    std::ranges::transform(shape.axes, result.begin(), [&](std::uint32_t axis) {
        return is_whole_cubes(*family, shape) || axis == family->pod.wrapping_axis;
    });
    return result;
}

std::optional<bool> SliceSpec::ici_resiliency() const {
    return is_whole_cubes(*family, shape) ? family->pod.ici_resiliency : false;
}

const MachineType& usual_machine(const TpuFamily& family) {
    return *family.machines.front();
}

std::vector<const MachineType*> machines_for(const TpuFamily& family, const Shape& shape) {
    const MachineType& usual = usual_machine(family);
    for (const MachineType* single_host : std::span(family.machines).subspan(1)) {
        if (single_host->shape != shape) {
            continue;
        }
        // A large host is an alternative to several usual ones. A small one is the only choice.
        if (single_host->chips > usual.chips) {
            return {&usual, single_host};
        }
        return {single_host};
    }
    return {&usual};
}

Result<SliceSpec> tpu_slice_spec(const TpuFamily& family, const Shape& shape,
                                 const MachineType* machine) {
    if (const auto legal = check_shape(family, shape); !legal) {
        return pass_on(legal);
    }
    const auto machines = machines_for(family, shape);
    if (machine == nullptr || std::ranges::count(machines, machine) > 0) {
        return SliceSpec{&family, shape, machine == nullptr ? machines.front() : machine};
    }
    const auto name = [](const MachineType* each) { return each->name; };
    const auto layout = [&](const MachineType* each) {
        return SliceSpec{&family, shape, each}.text();
    };
    return refuse("a {} {} slice is made of {}, not {}; try {}", family.name, shape.text(),
                  either(machines, name), machine->name, either(machines, layout));
}

SliceSpec sized_slice(const TpuFamily& family, const Shape& shape) {
    const auto machines = machines_for(family, shape);
    return {&family, shape, family.sizes_prefer_one_host ? machines.back() : machines.front()};
}

Result<SliceSpec> twist(SliceSpec type) {
    const TpuFamily& family = *type.family;
    if (!family.pod.twists) {
        return refuse("{} has no twisted torus; try {}", family.name, type.text());
    }
    if (can_twist(family, type.shape)) {
        type.twisted = true;
        return type;
    }
    const auto nearest = nearest_in_size(twisted_shapes(family), type.shape.chips());
    const auto layout = [&](const Shape& shape) {
        return SliceSpec{&family, shape, &usual_machine(family), true}.text();
    };
    return refuse("{} cannot be twisted, which takes a shape AxAx2A or Ax2Ax2A with A a multiple "
                  "of {}; try {}",
                  type.shape.text(), family.pod.cube_edge, either(nearest, layout));
}

Result<> check_multislice(const SliceSpec& type, std::uint32_t count) {
    const TpuFamily& family = *type.family;
    const TpuPod& pod = family.pod;
    if (count == 0) {
        return refuse("a job has at least one slice; try {}", type.text());
    }
    if (count > 1 && pod.max_slices == 1) {
        return refuse("{} has no multislice; try {}", family.name, type.text());
    }
    const std::uint32_t by_chips = pod.max_multislice_chips / type.shape.chips();
    if (by_chips != 0 && by_chips < pod.max_slices && count > by_chips) {
        return refuse("the {} slices of one job have at most {} chips in all; try {},slices={}",
                      family.name, pod.max_multislice_chips, type.text(), by_chips);
    }
    if (count > pod.max_slices) {
        return refuse("a job has at most {0} slices; try {1},slices={0}", pod.max_slices,
                      type.text());
    }
    return {};
}

} // namespace slices
