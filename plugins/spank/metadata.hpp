#pragma once

#include "base/result.hpp"

#include <string>

namespace slices {

/// The VM's worker-network-endpoints attribute; empty if the metadata server says that it has none.
/// It fails only if the server gives no such answer, though asked again for some seconds.
Result<std::string> worker_endpoints();

} // namespace slices
