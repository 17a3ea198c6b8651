// What sysfs says about PCI devices. hwloc knows neither IOMMU groups nor accel devices.
#pragma once

#include "base/result.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace slices {

struct PciFunction {
    std::string address; ///< domain:bus:device.function, as in "0000:00:04.1".
    std::uint16_t device = 0;
    std::uint16_t subsystem_device = 0;
    std::uint32_t device_class = 0;         ///< 0x030200 for a 3D controller.
    std::string local_cpus;                 ///< A list, as in "0-51,104-155".
    std::optional<std::string> iommu_group; ///< "7"
    std::optional<std::string> accel_name;  ///< "accel2", once the accel driver has claimed it.

    /// What the functions of one device have in common: "0000:00:04".
    [[nodiscard]] std::string slot() const { return address.substr(0, address.rfind('.')); }
};

/// The vendor's functions on the machine whose /sys lies under `root`, in order of address.
Result<std::vector<PciFunction>> pci_functions(const std::string& root, std::uint16_t vendor);

/// NVIDIA's GPUs, in the order of their files /dev/nvidiaN if the driver tells it.
Result<std::vector<PciFunction>> gpu_functions(const std::string& root);

} // namespace slices
