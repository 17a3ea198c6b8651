// The rules that relate the VM keys of one set to each other and to the set's hardware.
#pragma once

#include "config/section.hpp"

namespace slices {

/// Google's image for Compute Engine VMs of this family, or for those without TPUs if it is null.
std::string_view default_image(const TpuFamily* family, bool is_arm = false);

/// Fills in defaults, and reports errors through `section`.
VmSettings finish_vm(Section& section, std::string_view project, const MachineType* machine);

} // namespace slices
