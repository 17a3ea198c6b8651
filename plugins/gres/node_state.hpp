// How a host tells the controller that it cannot serve. Its slice is then replaced.
#pragma once

#include "base/result.hpp"

#include "common/gres_interface.hpp"

namespace slices {

/// The controller knows by this that the VM is to blame, and not an admin.
inline constexpr std::string_view host_fault_prefix = "gres/tpu: ";

/// This also takes the node from its jobs, even one that waits for it to boot.
Result<> set_node_down(std::string node, std::string reason);

} // namespace slices
