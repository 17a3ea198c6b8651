// A job's place in Slurm's queue, and who can preempt whom.
#pragma once

#include "slurm/slurmctld.hpp"

namespace slices {

/// Puts a pending job first in its partitions, or back. Slurm's scheduler stops at the first job
/// that cannot start, and so would not come to one whose hosts are held for it. Afterwards it
/// has the priority `own`, or with 0 its present one.
void set_expedited(job_record_t& job, bool is_first, uint32_t own = 0);
bool is_expedited(const job_record_t& job);

/// Before an update of its priority, which Slurm judges against the present one.
void forget_expediting(job_record_t& job);

/// The priority that it has when it is not expedited.
uint32_t own_priority(const job_record_t& job);

/// By their partitions' tiers, their own priorities and their ids.
bool is_ahead_of(const job_record_t& one, const job_record_t& other);

/// Whether a preemption would take its hosts from it. False for a heterogeneous job.
bool is_preemptible(job_record_t& job);
bool can_preempt(job_record_t& preemptor, job_record_t& victim);

} // namespace slices
