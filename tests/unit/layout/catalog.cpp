#include "catalog/slice_spec.hpp"

#include "unit.hpp"

#include <algorithm>
#include <set>

using namespace slices;
using namespace unit;

namespace {

SliceSpec slice(std::string_view family, std::string_view shape) {
    return value_of(tpu_slice_spec(*find_tpu_family(family), value_of(Shape::parse(shape))));
}

} // namespace

TEST(names_and_aliases_are_found_in_any_case) {
    check_equal(find_tpu_family("V5LitePod")->name, "v5e");
    check_equal(find_gpu_model("NVIDIA-Tesla-T4")->name, "t4");
    check_equal(find_machine_type("CT5P-hightpu-4t")->vcpus, 208);
    check(find_tpu_family("") == nullptr);
    check(find_gpu_model("v5p") == nullptr);
    check(find_machine_type("a2-ultragpu-16g") == nullptr);
}

TEST(no_name_is_used_twice) {
    std::set<std::string> seen;
    for (const auto& name : accelerator_names()) {
        check(seen.insert(name).second, name);
    }
    for (const MachineType& machine : machine_types()) {
        check(seen.emplace(machine.name).second, machine.name);
    }
}

// What the rules take for granted about an entry, so that a new one cannot break them unseen.
TEST(every_family_is_consistent) {
    for (const auto& family : tpu_families()) {
        check(std::ranges::is_sorted(family.pod.listed_shapes, {}, &Shape::chips), family.name);
        check(family.pod.max_slice_chips <= family.pod.chips, family.name);
        check_equal(legal_shapes(family).back().chips(), family.pod.max_slice_chips);
        const bool on_compute_engine = family.api == TpuApi::compute_engine;
        check(!(on_compute_engine ? family.image : family.runtime_version).empty(), family.name);
        for (const MachineType* each : family.machines) {
            const MachineType& machine = *each;
            check(check_shape(family, machine.shape).has_value(), machine.name);
            check(!on_compute_engine || !machine.boot_disk.empty(), machine.name);
            check(tpu_family_of(machine) == &family, machine.name);
        }
    }
}

TEST(cores_and_chips_divide_among_numa_nodes) {
    for (const MachineType& machine : machine_types()) {
        check_equal(machine.vcpus % (machine.numa_nodes * machine.threads_per_core), 0);
        check_equal(machine.chips % machine.numa_nodes, 0);
    }
}

TEST(cpus_are_as_the_vms_system_sees_them) {
    const MachineType& eight_chips = *find_machine_type("ct6e-standard-8t");
    check(eight_chips.vcpus == 180 && eight_chips.threads_per_core == 1);
    check_equal(find_machine_type("a3-highgpu-8g")->numa_nodes, 2);
}

TEST(hosts_tile_every_legal_shape) {
    for (const auto& family : tpu_families()) {
        for (const auto& shape : legal_shapes(family)) {
            const auto type = value_of(tpu_slice_spec(family, shape));
            for (std::size_t axis = 0; axis < shape.axes.size(); ++axis) {
                check(shape.axes[axis] % type.host_shape().axes[axis] == 0, type.text());
            }
        }
    }
}

TEST(gpu_offers_rise_and_start_at_one) {
    for (const auto& model : gpu_models()) {
        check(std::ranges::is_sorted(model.offers, {}, &GpuOffer::count), model.name);
        check_equal(gpu_counts(model).front(), 1);
    }
    check(gpu_counts(*find_gpu_model("l4")) == std::vector{1U, 2U, 4U, 8U});
    check(gpu_model_of(*find_machine_type("a2-megagpu-16g")) == find_gpu_model("a100"));
    check(gpu_model_of(*find_machine_type("n1-standard-8")) == nullptr);
}

TEST(small_slices_take_their_own_machine_types) {
    check_equal(slice("v6e", "1x1").machine->name, "ct6e-standard-1t");
    check_equal(slice("v3", "2x2").machine->name, "ct3-hightpu-4t");
    check_equal(slice("v3", "4x4").machine->name, "ct3p-hightpu-4t");
    check_equal(slice("v5e", "2x4").hosts(), 2);
}

TEST(google_names_count_tensor_cores) {
    check_equal(slice("v5p", "2x2x4").google_name(), "v5p-32");
    check_equal(slice("v5e", "4x4").google_name(), "v5litepod-16");
    check_equal(slice("v6e", "8x16").google_name(), "v6e-128");
}

TEST(axes_wrap_from_a_cube_up_or_across_a_whole_pod) {
    check(slice("v5p", "2x4x4").wraps() == std::array{false, false, false});
    check(slice("tpu7x", "4x4x4").wraps() == std::array{true, true, true});
    check(slice("v6e", "8x16").wraps() == std::array{false, true, false});
    check(slice("v3", "16x32").wraps() == std::array{false, false, false});
}

TEST(ici_resiliency_starts_at_a_cube) {
    check(slice("v5p", "2x4x4").ici_resiliency() == false);
    check(slice("v4", "4x4x4").ici_resiliency() == true);
    check(slice("v6e", "16x16").ici_resiliency() == false);
    check(!slice("tpu7x", "4x4x4").ici_resiliency().has_value());
}

TEST(multislice_is_limited_by_count_and_by_chips) {
    value_of(check_multislice(slice("v3", "4x4"), 1));
    check_contains(error_of(check_multislice(slice("v3", "4x4"), 2)), "v3 has no multislice");
    value_of(check_multislice(slice("v6e", "16x16"), 256));
    check_contains(error_of(check_multislice(slice("v5p", "2x2x1"), 257)), "at most 256 slices");
    value_of(check_multislice(slice("v5p", "16x16x24"), 3));
    check_contains(error_of(check_multislice(slice("v5p", "16x16x24"), 4)), "18432 chips");
    check_contains(error_of(check_multislice(slice("v5p", "2x2x1"), 0)), "at least one");
}
