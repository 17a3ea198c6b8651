#include "config/machine_rules.hpp"

#include "base/text.hpp"

#include <algorithm>

namespace slices {
namespace {

void check_capacity(NodeSet& set, Section& section) {
    const MachineType& machine = *set.machine;
    if (machine.sold_as.empty() || !section.is_valid({"Capacity"})) {
        return;
    }
    if (!section.has("Capacity")) {
        set.capacity = {*parse_capacity(machine.sold_as.front())};
    }
    for (const Capacity kind : set.capacity) {
        if (std::ranges::count(machine.sold_as, name_of(kind)) == 0) {
            return section.reject("Capacity",
                                  fmt::format("Google Cloud does not sell {} as {}; write {}",
                                              machine.name, name_of(kind),
                                              either(machine.sold_as, std::identity())));
        }
    }
}

void check_one_zone(const NodeSet& set, Section& section, std::string_view what) {
    if (set.zones.size() > 1 && section.is_valid({"Zones"})) {
        section.reject("Zones", fmt::format("{} lies in one zone; make a NodeSet for each", what));
    }
}

void finish_rdma(NodeSet& set, Section& section) {
    if (!section.has("RDMANetwork") && !section.has("RDMASubnetworks")) {
        return;
    }
    const MachineType& machine = *set.machine;
    if (machine.rdma_nics == 0) {
        return section.reject(
            section.has("RDMANetwork") ? "RDMANetwork" : "RDMASubnetworks",
            fmt::format("{} has no RDMA interfaces; remove the RDMA keys", machine.name));
    }
    const std::size_t needed = machine.has_ipv6_rdma ? 1 : machine.rdma_nics;
    const std::string example = needed == 1 ? "rdma" : fmt::format("rdma-[0-{}]", needed - 1);
    section.require("RDMANetwork", "name the network that has the zone's RoCE profile");
    section.require("RDMASubnetworks", fmt::format("name {}, such as RDMASubnetworks={}",
                                                   counted(needed, "subnetwork"), example));
    std::vector<std::string>& subnetworks = set.vm.rdma_subnetworks;
    if (section.is_valid({"RDMASubnetworks"}) && subnetworks.size() != needed) {
        section.reject("RDMASubnetworks",
                       fmt::format("the RDMA interfaces of {} need {}; write a list like {}",
                                   machine.name, counted(needed, "subnetwork"), example));
    } else if (subnetworks.size() == 1) {
        subnetworks.assign(machine.rdma_nics, std::string(subnetworks.front()));
    }
    check_one_zone(set, section, "an RDMA network");
}

void check_domains(const NodeSet& set, Section& section) {
    const std::uint32_t size = set.machine->nvlink_domain;
    if (size == 0) {
        return;
    }
    check_one_zone(set, section, "an NVLink domain");
    if (set.reservations.size() > 1) {
        section.reject("Reservation",
                       "an NVLink domain lies in one reservation; make a NodeSet for each");
    }
    if (set.spares > 0 && set.hosts > size) {
        section.reject(
            "Spares",
            fmt::format(
                "a spare could serve only the jobs of its own NVLink domain; remove this, or make "
                "a NodeSet for each {} hosts",
                size));
    }
    if (!set.is_compact) {
        section.reject("CompactPlacement",
                       "only a placement policy forms an NVLink domain; remove this");
    }
}

} // namespace

void apply_machine_rules(NodeSet& set, Section& section) {
    check_capacity(set, section);
    finish_rdma(set, section);
    check_domains(set, section);
}

bool has_fast_network(const MachineType& machine, const VmSettings& vm) {
    return !vm.rdma_subnetworks.empty() ||
           (machine.gpu_nics > 0 && vm.extra_nics.size() >= machine.gpu_nics);
}

} // namespace slices
