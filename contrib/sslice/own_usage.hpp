#pragma once

#include "usage/usage_store.hpp"

namespace slices {

/// Asks the controller, from any host, for the usage of the user who runs this.
Result<UsagePage> ask_for_own_usage(const UsageQuery& query);

} // namespace slices
