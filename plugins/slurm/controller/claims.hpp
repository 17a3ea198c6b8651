// What holds, spares and growth need to know of Slurm's queue; see state/holds.hpp.
#pragma once

#include "slurm/controller/controller_state.hpp"

namespace slices {

/// Takes out of `nodes` the hosts that are held for other jobs or are spares.
void withhold_kept_hosts(const ControllerState& state, job_record_t& job, bitstr_t* nodes);

/// Whether Slurm's accounting limits would let the job start on this many more hosts.
bool is_within_limits(job_record_t& job, std::uint32_t hosts);

/// Tells the slice table which hosts each running job that is due to grow may have.
void offer_growth(ControllerState& state, Time now);

/// For a job that is held for a restart. It gets no more than it had if a job ahead of it waits.
uint32_t most_nodes_at_restart(const ControllerState& state, const job_record_t& job);

/// Of jobs that are expedited although their hold has ended.
void restore_priorities(const SliceTable& table);

} // namespace slices
