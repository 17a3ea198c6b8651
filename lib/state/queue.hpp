// Jobs that wait for capacity while they are pending.
//
// A batch job takes its hosts first, so that Slurm's limits count it and a cloud with room starts
// it at once. If the cloud has no room, the job gives its hosts back and is *queued*: Slurm has it
// as pending, and its orders stand. An srun or salloc cannot give hosts back, so it is queued from
// the start, and so is a batch job that a false start would harm. Slurm goes on offering queued
// jobs hosts in its order of priority. Each takes the first *group* of slices that the cloud grants
// it, or any slices that are up and idle. While all of its groups lack capacity, it orders another
// in each node set and of each alternative.
#pragma once

#include "sched/fit.hpp"
#include "state/slice_table.hpp"

namespace slices {

struct Transition;

/// How long slices are kept for a job that Slurm does not start. Backfill, which may be what has to
/// start it, runs every 30 seconds by default.
inline constexpr Seconds longest_unclaimed{90};

/// We delay a job ourselves for a few seconds at most. A longer delay is somebody's choice.
inline constexpr Seconds longest_own_delay{10};

/// All that a queued job needs, in one node set and of one spec.
using Group = std::vector<Slice*>;

/// In the order in which they were ordered.
std::vector<Group> groups_of(const Allocation& allocation);

/// Whether the slices of a spec are those that an option asks for.
bool serves(const SliceSpec& spec, const Request::Option& option);

/// Whether a job that could take hosts now may be queued instead.
bool may_queue(const SliceTable& table, const JobTerms& job);

/// Whether the cloud has no room for any group of a queued job.
bool may_order_more(const SliceTable& table, JobId job);

/// Bits, by option: those that the job must not order in this set, as it has a group of them there
/// or their quota can never hold it.
std::uint32_t ruled_out(const SliceTable& table, JobId job, const Request& request,
                        const NodeSet& set);

/// A queued job's start on a group of its own, all of whose hosts are offered, with any extra
/// slices. It is `now` if the cloud has granted the group, and otherwise an estimate.
std::optional<Placement> placement_on_group(const SliceTable& table, JobId job,
                                            const Request& request, const NodeSet& set,
                                            const std::vector<bool>& offered, Time now);

/// Whether the set is known to have no room for a slice of this size, wherever the job may look.
bool is_sold_out(const Pool& pool, const SliceSpec& spec, const SourceLimits& limits);

/// Whether a job can share a VM with the queued jobs on it, of which Slurm knows nothing.
bool has_room_beside_queued(const SliceTable& table, const Slice& slice, const JobTerms& job);

/// Whether all the slice's jobs are queued behind `job`, and have been granted nothing. It may then
/// take over their order.
bool yields_to(const SliceTable& table, const Slice& slice, const JobTerms& job);

/// What a queued job waits for, in words.
std::string wait_of_queued(const SliceTable& table, JobId job);

/// Has a job that awaits its launch give its hosts back. False if it is of a kind that cannot.
bool queue_again(Transition& change, JobId job, const std::string& cause);

/// Queues a job whose slices lack capacity, or follows one that is queued.
void follow_wait(Transition& change, JobId job);

/// Lets go of all that has been ordered for a queued job.
void drop_groups(Transition& change, JobId job);

} // namespace slices
