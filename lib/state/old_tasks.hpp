// A job's old tasks must never run beside its new ones, or both would write its checkpoints.
//
// Slurm sees to that by waiting for each host's epilog, with two gaps. It waits for a dead host,
// which never reports; sliced's `halted` ends that wait once the cloud shows the VM stopped. And it
// does not wait for a host that it has set down, whose tasks may well run on; we do that here.
#pragma once

#include "state/effects.hpp"
#include "state/slice_table.hpp"

namespace slices {

struct Transition;

/// Notes the hosts of a job that has just ended. Returns whether Slurm has set any of them down.
bool await_down_hosts(SliceTable& table, const ClusterView& cluster, JobId job, Time now);

/// A host may go silent while the job is leaving it, and Slurm then stops waiting for it. Returns
/// whether one has since the last call.
bool await_silent_hosts(SliceTable& table, const ClusterView& cluster, JobId job);

/// After a restart of the controller, when it is not known which of their hosts those were.
void await_lost_slices(SliceTable& table, JobId job, const std::vector<std::string>& slice_ids);

/// Forgets the hosts whose tasks have ended. Returns whether any are left.
bool may_have_old_tasks(SliceTable& table, const ClusterView& cluster, JobId job, Time now);

/// The cloud says that these VMs of a slice that is being deleted run nothing any more.
void end_tasks_on(Transition& change, const Slice& slice, const std::vector<HostIndex>& hosts);

/// By slice id: the hosts that jobs wait for although Slurm does not.
std::map<std::string, std::set<HostIndex>> awaited_hosts(const SliceTable& table);

/// What the job waits for, in words; empty unless that is its old tasks.
std::string wait_for_old_tasks(const SliceTable& table, JobId job);

} // namespace slices
