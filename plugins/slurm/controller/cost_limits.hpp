// Applies budgets and max-cost= to Slurm's offers of nodes; see state/budgets.hpp.
#pragma once

#include "slurm/controller/controller_state.hpp"

namespace slices {

/// Takes the node sets in which the job would cost too much out of `nodes`. If that leaves it none,
/// it returns false, and notes why for `explain_waits`.
bool withhold_costly_sets(ControllerState& state, job_record_t& job, uint32_t least_nodes,
                          bitstr_t* nodes);

/// The most nodes, up to `most`, that the job can pay for in each node set among `nodes`.
uint32_t most_affordable_nodes(const ControllerState& state, job_record_t& job, uint32_t most,
                               bitstr_t* nodes);

} // namespace slices
