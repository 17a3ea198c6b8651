// Every hardware fact, once. The entries live as long as the process, so code holds pointers to
// them and compares those.
#pragma once

#include "catalog/shape.hpp"

#include <cstdint>
#include <span>
#include <string_view>

namespace slices {

struct MachineType {
    std::string_view name;
    std::uint32_t chips = 0; ///< TPU chips, or GPUs that come with the type.
    std::uint32_t vcpus = 0;
    std::uint32_t threads_per_core = 2;
    std::uint32_t numa_nodes = 1;
    std::uint32_t memory_mib = 0;
    std::string_view boot_disk; ///< The disk type it must boot from.
};

enum class TpuApi { compute_engine, cloud_tpu };
enum class DeviceFiles { accel, vfio };

struct TpuFamily {
    std::string_view name; ///< "v5e", never "v5litepod".
    TpuApi api = TpuApi::compute_engine;
    std::string_view image; ///< projects/P/global/images/family/F, for Compute Engine.
    std::uint16_t pci_device = 0;
    std::uint16_t pci_subsystem_device = 0; ///< 0 where `pci_device` is enough.
    std::uint32_t pci_functions_per_chip = 1;
    DeviceFiles device_files = DeviceFiles::vfio;
    std::uint32_t devices_per_chip = 1; ///< As JAX counts them.
};

struct GpuModel {
    std::string_view name;             ///< "a100"
    std::string_view accelerator_type; ///< "nvidia-tesla-a100"
};

inline constexpr std::uint16_t google_pci_vendor = 0x1ae0;

std::span<const TpuFamily> tpu_families();
std::span<const GpuModel> gpu_models();

/// These take any alias in any letter case, and give null for an unknown name.
const TpuFamily* find_tpu_family(std::string_view name);
const GpuModel* find_gpu_model(std::string_view name);
const MachineType* find_machine_type(std::string_view name);

} // namespace slices
