// The user's own values win over ours, but those that we gave to a batch script or an outer step
// must not. To tell them apart, one more variable records our work.
#pragma once

#include "host/environment.hpp"

namespace slices {

/// A value for each variable to set, and none for each to unset.
using Changes = std::map<std::string, std::optional<std::string>>;

/// What brings `ours` into a task's environment.
Changes changes_to(const Environment& present, const Environment& ours);

} // namespace slices
