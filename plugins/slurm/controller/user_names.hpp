// The ids of the users whom budgets name. A directory may be slow or away, so it is never asked
// under Slurm's locks. Slurm's own cache will not do, as it keeps "nobody" after one failure.
#pragma once

#include "config/config.hpp"

namespace slices {

/// Notes the names for `look_up_users`. Returns how many times a name has been found so far, or
/// nothing while the directory has yet to answer for one of these.
std::optional<std::size_t> want_users(const Config& config);

/// Asks for names that are new, and now and then for those that were not found. It must be
/// called without Slurm's locks.
void look_up_users(Time now);

/// Empty unless a budget names the user.
std::string name_in_budgets(UserId user);

} // namespace slices
