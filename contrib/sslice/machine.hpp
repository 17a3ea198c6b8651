// A machine type as the reports show it.
#pragma once

#include "catalog/catalog.hpp"
#include "json/json.hpp"

namespace slices {

/// "ct5p-hightpu-4t: 4 chips, 208 vCPUs, 448 GiB, ..."
std::string machine_summary(const MachineType& machine);

Json machine_json(const MachineType& machine);

} // namespace slices
