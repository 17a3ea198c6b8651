// Finds the TPU chips of a host, and says whether they are the ones it should have.
#pragma once

#include "base/result.hpp"
#include "catalog/catalog.hpp"
#include "node/cpu_topology.hpp"

#include <cstdint>
#include <string>
#include <vector>

namespace slices {

struct Chip {
    const TpuFamily* family = nullptr;
    std::string slot;                      ///< PCI domain:bus:device, as in "0000:00:04".
    std::vector<std::string> device_files; ///< One for each PCI function, without the root.
    Locality near;
};

struct Inventory {
    /// The usable chips in order of PCI address, and a chip's index is its place here. libtpu
    /// numbers them otherwise; see chip_numbers.hpp.
    std::vector<Chip> chips;
    /// For each chip that is fitted but cannot be used, what is wrong with it.
    std::vector<std::string> faults;
    std::uint32_t cores = 0;
    std::vector<Locality> numa_nodes;
    std::vector<Locality> gpus; ///< By their numbers in Slurm.
};

/// Inspects the machine whose /sys and /dev are under `root`. It opens no device file.
Result<Inventory> inspect_host(const std::string& root = "/");

/// Whether the host has `count` usable chips of `family` and no other. The error is one line that
/// says what is missing or different, for use as the node's Reason in Slurm.
Result<> check_chips(const Inventory& host, const TpuFamily& family, std::uint32_t count);

} // namespace slices
