// Elastic jobs, which take a range of slices or GPU VMs.
//
// Such a job is queued for its least size alone, so that the rest never moves it to another zone or
// keeps it waiting. Once that is granted, *extra* slices are ordered in the same zone, each by
// itself, on hosts that are held for the job. It starts when the cloud has answered for them all.
//
// A running job with less than its most gets extra slices in the same way, shortly before its
// grow= has passed. When they are ready it is warned, and restarts with them.
#pragma once

#include "state/events.hpp"

namespace slices {

struct Transition;

/// Whether a queued job's least size has been granted, and it waits to hear of extra slices.
bool awaits_extras(const SliceTable& table, JobId job);

/// Those that the cloud has granted, for a queued job with this slice.
std::vector<const Slice*> granted_extras(const SliceTable& table, JobId job, const Slice& own);

/// The running jobs for which `event::JobMayGrow` is due.
std::vector<JobId> jobs_to_grow(const SliceTable& table, const ClusterView& cluster, Time now);

/// Holds hosts on which a job that is being queued may get extra slices.
void hold_for_extras(Transition& change, JobId job, const NodeSet& set,
                     const std::vector<HostIndex>& hosts);

/// For a job that took all its hosts, and is about to be queued: it keeps its least size, or all
/// that has been granted.
void keep_least(Transition& change, JobId job);

void on(Transition& change, const event::JobMayGrow& offer);
void follow_start(Transition& change, JobId id);
void follow_growth(Transition& change, JobId id, const JobView& job);

} // namespace slices
