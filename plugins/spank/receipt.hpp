#pragma once

#include "spank/spank.hpp"

namespace slices {

/// In the batch step of a job on slices: ends the log with the short form of its receipt, unless
/// the job is to run again.
void log_receipt(spank_t spank);

} // namespace slices
