// What the select plugin's entry points call. They see slurmctld's records only as incomplete
// types, so this header must not include slurm/slurmctld.hpp.
#pragma once

#include "slurm/select/job_test.hpp"

namespace slices::select {

int test_job(JobTest test);
/// A reservation wants `count` whole nodes of these. If they can be whole static slices, leaves
/// only those, since hosts of different slices would serve no layout.
void narrow_for_reservation(bitstr_t* nodes, uint32_t count);
/// Its nodes are chosen, and it is about to run. False keeps it pending.
bool begin_job(job_record_t& job);
/// It has been marked as running: just now, or before a restart.
void job_runs(job_record_t& job);
bool holds_back(const job_record_t& job);
bool may_suspend(const job_record_t& job);
bool may_merge(const job_record_t& from, const job_record_t& to);
/// It shrinks, or runs on without a node that it has lost.
void job_leaves(const job_record_t& job, const node_record_t& node);
void end_job(job_record_t& job);

void state_being_read();
/// False if cons_tres cannot be told yet. It then is as the deleted nodes are put back.
bool nodes_may_have_changed();
void state_settled();
/// Before 25.05 only.
void state_saved();
/// Called often, and also when slurmctld carries on after a reconfiguration that failed.
void in_service();

} // namespace slices::select
