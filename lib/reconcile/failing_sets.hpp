// Node sets whose boots fail. Each failure is billed, so a set first backs off, and then stops
// ordering. It tries one order an hour, or starts over after `sslice resume` or a reconfiguration.
#pragma once

#include "reconcile/round.hpp"

namespace slices::reconcile {

void count_failed_boot(Round& round, const Slice& slice, std::string_view cause);

/// Whether the back-off after its set's last failed boot is over.
bool may_boot_again(const Round& round, const Slice& slice);

/// Empty if the slice may be ordered. It may become its set's trial by this call.
std::optional<std::string> why_set_has_stopped(Round& round, const Slice& slice);

/// Forgets the failures that an admin has answered, and reports the sets that have stopped.
void follow_failing_sets(Round& round);

} // namespace slices::reconcile
