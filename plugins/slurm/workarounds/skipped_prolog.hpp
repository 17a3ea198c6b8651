// slurmd runs no prolog for a job that it still remembers. It forgets a requeued job's last run
// when the new prolog comes, unless it has dealt with another job in the last two seconds. In that
// case it forgets the run a little later, so a second request for the prolog works.
// Releases: 22.05
// Slurm function: _clear_expired_job_states, _rpc_prolog
#pragma once

#include "slurm/plugin.hpp"

namespace slices::slurm {

/// The job may start again without Slurm's delay, after which every host would have forgotten it.
void note_early_restart(const job_record_t& job);

/// Whether a host of a job that is starting might skip its prolog now. `is_counted` says whether
/// Slurm has added the job to its nodes' counts yet.
bool may_skip_prolog(const job_record_t& job, bool is_counted);

/// Sends the prolog ahead of the launch, once, if a host might skip it. True if it has done so.
bool send_prolog_ahead(job_record_t& job);

/// Whether it is too soon after that for the launch, which sends the prolog again.
bool awaits_second_prolog(const job_record_t& job);

} // namespace slices::slurm
