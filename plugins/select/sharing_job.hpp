#pragma once

#include "controller/site.hpp"

#include "common/select_interface.hpp"

namespace slices::select {

/// For a job that shares nodes: one with a GPU or CPU layout, or with none. For the last, where
/// none of our hosts is on offer, this is cons_tres and no more. `site` may be null.
int test_sharing_job(const Site* site, JobTest test);

void begin_sharing_job(Site& site, job_record_t& job);

} // namespace slices::select
