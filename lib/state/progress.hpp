// Keeps each job's history (job_history.hpp) in step with the slice table. Whatever may change a
// job's activity or cost puts it in `SliceTable::changed_jobs`, and the next `Tick` looks at it.
// A launch and an end are noted at once, since Slurm may pass the job to slurmdbd before then.
#pragma once

#include "state/events.hpp"

namespace slices {

struct Transition;

/// One of `ended_by`, for a job that is giving up its hosts. It must be asked before the policy
/// ends the run.
std::string how_run_ends(const Transition& change, JobId job);

/// `ending` is from `how_run_ends`, if a run has just ended.
void note_progress(Transition& change, JobId job, std::string_view ending = {});

/// The job had failed, and a fault has turned out to be why.
void blame_last_run_on_fault(Transition& change, JobId job);

void on(Transition& change, const event::ChipsSampled& sampled);

} // namespace slices
