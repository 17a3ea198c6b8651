// The rules that the VM keys of one set must keep, together and with the set's hardware.
#pragma once

#include "config/section.hpp"

namespace slices {

/// Google's image for Compute Engine VMs of this family, or for those without TPUs if it is null.
std::string_view usual_image(const TpuFamily* family);

/// Fills in defaults, and blames in `section` what is wrong.
VmSettings finish_vm(Section& section, std::string_view project);

} // namespace slices
