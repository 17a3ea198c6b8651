// What selection needs to know about jobs that wait for capacity; see state/queue.hpp.
#pragma once

#include "state/queue.hpp"

#include "slurm/controller/controller.hpp"
#include "slurm/controller/jobs.hpp"
#include "slurm/select/job_test.hpp"

namespace slices::select {

/// Whether a job that needs new VMs is to stay pending until the cloud grants them.
/// `has_extras` says that it is elastic, and would get more than its least.
bool is_queued_from_the_start(const ControllerState& state, job_record_t& job, bool has_extras);

/// Whether a job that took hosts now could not give them back if the cloud had no room.
bool would_keep_hosts(const ControllerState& state, const job_record_t& job);

/// The request of an elastic job, with its range cut to what Slurm's limits allow.
Request within_limits(const JobTest& test, Request request);

/// Whether the job's array has as many tasks running or queued as may run. Slurm counts only the
/// first.
bool is_throttled(const ControllerState& state, const job_record_t& job);

/// Bits, by option: the alternatives that are too large for the job's limits. Slurm has checked
/// only the smallest.
std::uint32_t options_over_limits(const JobTest& test, const Request& request);

/// Keeps a job pending, and lets the scheduler get past it.
int keep_pending(const job_record_t& job);

/// Whether a will-run test comes from a user, as with --test-only, and not from backfill.
bool is_users_estimate(const job_record_t& job);

} // namespace slices::select
