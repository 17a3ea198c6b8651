// A job that fits one NVLink domain is never split over two.
#pragma once

#include "slurm/controller/controller_state.hpp"
#include "slurm/select/job_test.hpp"

#include <functional>

namespace slices::select {

/// Answers the test through `choose`, which is shown one domain at a time unless the job needs
/// more. A larger job is shown as few domains as it can start in.
int in_one_domain(const ControllerState& state, const JobTest& test,
                  const std::function<int(const JobTest&)>& choose);

} // namespace slices::select
