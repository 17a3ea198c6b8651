#pragma once

#include "controller/controller.hpp"

#include "common/select_interface.hpp"

namespace slices::select {

int test_slice_job(Controller& controller, const JobTest& test);

/// Enters the slices that the job's nodes stand for into the ledger.
bool begin_slice_job(Site& site, job_record_t& job);

} // namespace slices::select
