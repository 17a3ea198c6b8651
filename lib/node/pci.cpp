#include "node/pci.hpp"

#include "base/text.hpp"
#include "catalog/catalog.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>

namespace slices {
namespace {

namespace fs = std::filesystem;

/// Empty if it cannot be read, as when the device has just gone away.
std::string read_attribute(const fs::path& file) {
    std::string line;
    std::getline(std::ifstream(file), line);
    return line;
}

std::uint32_t read_hex(const fs::path& file) {
    return static_cast<std::uint32_t>(std::strtoul(read_attribute(file).c_str(), nullptr, 16));
}

std::uint16_t read_id(const fs::path& file) {
    return static_cast<std::uint16_t>(read_hex(file));
}

std::optional<std::string> link_target_name(const fs::path& link) {
    std::error_code error;
    const fs::path target = fs::read_symlink(link, error);
    return error ? std::nullopt : std::optional(target.filename().string());
}

std::optional<std::string> first_entry_name(const fs::path& folder) {
    std::error_code error;
    const fs::directory_iterator entry(folder, error);
    return entry == end(entry) ? std::nullopt : std::optional(entry->path().filename().string());
}

} // namespace

Result<std::vector<PciFunction>> gpu_functions(const std::string& root) {
    constexpr std::uint32_t display_controllers = 0x03;
    return pci_functions(root, nvidia_pci_vendor).map([&](std::vector<PciFunction> functions) {
        // NVSwitch bridges have the same vendor.
        std::erase_if(functions, [](const PciFunction& each) {
            return each.device_class >> 16 != display_controllers;
        });
        const auto number_of = [&](const PciFunction& gpu) {
            std::ifstream file(fs::path(root) / "proc/driver/nvidia/gpus" / gpu.address /
                               "information");
            for (std::string line; std::getline(file, line);) {
                if (line.starts_with("Device Minor:")) {
                    return parse_number(trim(std::string_view(line).substr(line.find(':') + 1)));
                }
            }
            return std::optional<std::uint32_t>();
        };
        std::stable_sort(functions.begin(), functions.end(),
                         [&](const PciFunction& one, const PciFunction& other) {
                             return number_of(one) < number_of(other);
                         });
        return functions;
    });
}

Result<std::vector<PciFunction>> pci_functions(const std::string& root, std::uint16_t vendor) {
    const fs::path devices = fs::path(root) / "sys/bus/pci/devices";
    std::vector<PciFunction> functions;
    std::error_code error;
    for (fs::directory_iterator entry(devices, error); entry != end(entry);
         entry.increment(error)) {
        const fs::path& folder = entry->path();
        if (read_id(folder / "vendor") == vendor) {
            functions.push_back({
                .address = folder.filename(),
                .device = read_id(folder / "device"),
                .subsystem_device = read_id(folder / "subsystem_device"),
                .device_class = read_hex(folder / "class"),
                .local_cpus = read_attribute(folder / "local_cpulist"),
                .iommu_group = link_target_name(folder / "iommu_group"),
                .accel_name = first_entry_name(folder / "accel"),
            });
        }
    }
    if (error) {
        return fail(ErrorKind::not_found, "cannot list {}: {}", devices.string(), error.message());
    }
    std::ranges::sort(functions, {}, &PciFunction::address);
    return functions;
}

} // namespace slices
