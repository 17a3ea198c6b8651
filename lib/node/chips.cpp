#include "node/chips.hpp"

#include "base/text.hpp"
#include "node/pci.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <span>

namespace slices {
namespace {

using Functions = std::span<const PciFunction>;

/// The vendor id is not enough, since Google's network cards and disks have it too.
bool has_tpu_id(const PciFunction& function) {
    return std::ranges::count(tpu_families(), function.device, &TpuFamily::pci_device) > 0;
}

Result<const TpuFamily*> family_of(const PciFunction& function) {
    for (const TpuFamily& family : tpu_families()) {
        if (family.pci_device == function.device &&
            (family.pci_subsystem_device == 0 ||
             family.pci_subsystem_device == function.subsystem_device)) {
            return &family;
        }
    }
    return refuse("is of an unknown family (PCI device {:#06x}, subsystem {:#06x})",
                  function.device, function.subsystem_device);
}

Result<std::string> accel_file(const PciFunction& function) {
    if (!function.accel_name) {
        return refuse("is not bound to the accel driver");
    }
    return "/dev/" + *function.accel_name;
}

Result<std::string> vfio_file(const PciFunction& function, Functions all) {
    if (!function.iommu_group) {
        return refuse("is in no IOMMU group");
    }
    // Whoever opens a group has every device in it, so such chips cannot go to different jobs.
    const auto sharer = std::ranges::find_if(all, [&](const PciFunction& other) {
        return other.iommu_group == function.iommu_group && other.slot() != function.slot();
    });
    if (sharer != all.end()) {
        return refuse("shares IOMMU group {} with {}", *function.iommu_group, sharer->slot());
    }
    return "/dev/vfio/" + *function.iommu_group;
}

bool is_character_device(const std::string& path) {
    struct stat status{};
    return stat(path.c_str(), &status) == 0 && S_ISCHR(status.st_mode);
}

/// The chip whose functions are `own`. An error's message completes the sentence "The chip ...".
Result<Chip> identify_chip(const std::string& root, Functions own, Functions all) {
    const auto family = family_of(own.front());
    if (!family) {
        return pass_on(family);
    }
    Chip chip{.family = *family, .slot = own.front().slot()};
    if (own.size() != chip.family->pci_functions_per_chip) {
        return refuse("has {}, not {}", counted(own.size(), "PCI function"),
                      chip.family->pci_functions_per_chip);
    }
    for (const PciFunction& function : own) {
        const auto file = chip.family->device_files == DeviceFiles::accel
                              ? accel_file(function)
                              : vfio_file(function, all);
        if (!file) {
            return pass_on(file);
        }
        if (!is_character_device(root + *file)) {
            return refuse("lacks its device file {}", *file);
        }
        chip.device_files.push_back(*file);
    }
    return chip;
}

std::string describe(std::uint64_t count, const TpuFamily& family) {
    return counted(count, fmt::format("{} chip", family.name));
}

/// "3 v5p chips and 1 v6e chip"
std::string describe(const std::vector<Chip>& chips) {
    std::vector<std::string> parts;
    for (const TpuFamily& family : tpu_families()) {
        if (const auto count = std::ranges::count(chips, &family, &Chip::family); count > 0) {
            parts.push_back(describe(static_cast<std::uint64_t>(count), family));
        }
    }
    return parts.empty() ? "none" : join(parts, " and ");
}

} // namespace

Result<Inventory> inspect_host(const std::string& root) {
    auto functions = pci_functions(root, google_pci_vendor);
    if (!functions) {
        return pass_on(functions);
    }
    const auto cpus = CpuTopology::read(root);
    if (!cpus) {
        return pass_on(cpus);
    }
    std::erase_if(*functions, [](const PciFunction& function) { return !has_tpu_id(function); });

    Inventory host{.cores = cpus->core_count(), .numa_nodes = cpus->numa_nodes()};
    for (auto first = functions->begin(); first != functions->end();) {
        const auto last =
            std::ranges::upper_bound(*functions, first->slot(), {}, &PciFunction::slot);
        if (auto chip = identify_chip(root, {first, last}, *functions)) {
            chip->near = cpus->locality(first->local_cpus);
            host.chips.push_back(std::move(*chip));
        } else {
            host.faults.push_back(fmt::format("chip {} {}", first->slot(), chip.error().message));
        }
        first = last;
    }
    for (const PciFunction& gpu : gpu_functions(root).value_or(std::vector<PciFunction>())) {
        host.gpus.push_back(cpus->locality(gpu.local_cpus));
    }
    return host;
}

Result<> check_chips(const Inventory& host, const TpuFamily& family, std::uint32_t count) {
    const auto is_expected = [&](const Chip& chip) { return chip.family == &family; };
    if (host.faults.empty() && host.chips.size() == count &&
        std::ranges::all_of(host.chips, is_expected)) {
        return {};
    }
    std::string problem =
        fmt::format("expected {}, found {}", describe(count, family), describe(host.chips));
    if (!host.faults.empty()) {
        problem += "; " + host.faults.front();
    } else if (!host.chips.empty() && host.chips.size() < count) {
        // A chip that has dropped off the bus is not in sysfs, so we can only name the ones that
        // remain.
        std::vector<std::string> slots;
        std::ranges::transform(host.chips, std::back_inserter(slots), &Chip::slot);
        problem += " at " + join(slots, ", ");
    }
    if (host.faults.size() > 1) {
        problem += fmt::format(" (one of {} unusable chips)", host.faults.size());
    }
    return refuse("{}", problem);
}

} // namespace slices
