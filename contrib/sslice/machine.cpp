#include "machine.hpp"

#include "base/text.hpp"
#include "report.hpp"

namespace slices {

std::string machine_summary(const MachineType& machine) {
    std::vector<std::string> facts{counted(machine.vcpus, "vCPU"),
                                   fmt::format("{} GiB", machine.memory_mib / mib_per_gib)};
    if (tpu_family_of(machine) != nullptr) {
        facts.insert(facts.begin(), counted(machine.chips, "chip"));
        facts.push_back(counted(machine.numa_nodes, "NUMA node"));
    }
    if (machine.nics != 0) {
        facts.push_back(counted(machine.nics, "NIC"));
    }
    if (machine.network_gbps != 0) {
        facts.push_back(fmt::format("{} Gbps", machine.network_gbps));
    }
    if (machine.rdma_nics != 0) {
        facts.push_back(fmt::format("{} RDMA interfaces", machine.rdma_nics));
    }
    if (machine.is_arm) {
        facts.emplace_back("Arm");
    }
    if (machine.nvlink_domain != 0) {
        facts.push_back(fmt::format("{} to an NVLink domain", machine.nvlink_domain));
    }
    if (!machine.sold_as.empty()) {
        facts.push_back("sold as " + either(machine.sold_as, std::identity()));
    }
    if (!machine.boot_disk.empty()) {
        facts.push_back(fmt::format("boots from {}", machine.boot_disk));
    }
    return fmt::format("{}: {}", machine.name, join(facts, ", "));
}

Json machine_json(const MachineType& machine) {
    Json result = Json::object({
        {"name", machine.name},
        {"family", Json()},
        {"chips", machine.chips},
        {"vcpus", machine.vcpus},
        {"threads_per_core", machine.threads_per_core},
        {"numa_nodes", machine.numa_nodes},
        {"memory_mib", machine.memory_mib},
        {"nics", or_null(machine.nics)},
        {"network_gbps", or_null(machine.network_gbps)},
        {"boot_disk", or_null(machine.boot_disk)},
        {"spot_only", machine.spot_only},
        {"capacity",
         machine.sold_as.empty()
             ? Json()
             : Json(std::vector<std::string>(machine.sold_as.begin(), machine.sold_as.end()))},
        {"arm", machine.is_arm},
        {"rdma_nics", or_null(machine.rdma_nics)},
        {"nvlink_domain", or_null(machine.nvlink_domain)},
    });
    if (const TpuFamily* family = tpu_family_of(machine)) {
        result.set("family", family->name);
        result.set("topology", machine.shape.text());
        result.set("pci_device", family->pci_device);
        result.set("pci_subsystem_device", family->pci_subsystem_device);
        result.set("pci_functions_per_chip", family->pci_functions_per_chip);
        result.set("device_files", family->device_files == DeviceFiles::accel ? "accel" : "vfio");
    } else if (const GpuModel* model = gpu_model_of(machine)) {
        result.set("family", model->name);
    }
    return result;
}

} // namespace slices
