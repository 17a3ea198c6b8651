// Repeats the checks of a host that slices-boot made before its first job.
#pragma once

#include "base/result.hpp"

namespace slices {

/// Fails with the cause in one line. It passes on a host that has no such checks.
Result<> check_host_again(bool has_jobs);

} // namespace slices
