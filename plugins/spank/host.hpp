// On a job's hosts. The controller's briefing reaches only the prolog, which leaves it in a file of
// root's for the job's steps: they trust nothing in the user's environment, and ask nobody.
#pragma once

#include "base/result.hpp"

#include "spank/spank.hpp"

namespace slices {

Result<> keep_briefing(spank_t spank);
Result<> prepare_task(spank_t spank);
Result<> drop_briefing(spank_t spank);

} // namespace slices
