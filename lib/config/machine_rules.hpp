// What a node set's machine type allows: kinds of capacity, RDMA, and NVLink domains.
#pragma once

#include "config/section.hpp"

namespace slices {

/// Checks the set, and gives it the defaults that go with its machine type.
void apply_machine_rules(NodeSet& set, Section& section);

/// Whether the VMs have the interfaces that Google's NCCL plugin for this machine type needs.
bool has_fast_network(const MachineType& machine, const VmSettings& vm);

} // namespace slices
