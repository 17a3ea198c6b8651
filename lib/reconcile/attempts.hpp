// Chooses the next attempt at a slice: its number, its source, and which other slices move with it.
#pragma once

#include "reconcile/round.hpp"

namespace slices::reconcile {

/// Gives the slice a new attempt, unless this round has done so already.
void start_attempt(Round& round, const Slice& slice, std::uint32_t attempt, const Source& source);
/// Also moves the rest of its order that is not up yet, and any of its gang in another zone.
void retry_with_gang(Round& round, const SliceReport& report, std::uint32_t attempt,
                     const Source& source);

/// Resources are named by order and attempt, so a VM that is made again by itself needs a number
/// that no other VM of its order has.
std::uint32_t next_attempt(const Round& round, const SliceReport& report);
/// A gang's zones can differ only after a crash. The slice that has come furthest then decides.
const std::string& zone_of_gang(const Round& round, const SliceReport& report);
/// For a slice's first attempt. It joins the zone of its gang, if that has one yet. Empty if
/// slices.conf has lost every source that the slice's job accepts.
std::optional<Source> first_source(const Round& round, const NodeSet& set,
                                   const SliceReport& report);

/// The sources that the slice could move to, of any kind of capacity.
std::vector<Source> other_sources(const Round& round, const NodeSet& set,
                                  const SliceReport& report);
/// The same, with the kind that it has now.
std::vector<Source> other_places(const Round& round, const NodeSet& set, const SliceReport& report);

/// Whether the order lacks a quota that the source draws on too, so that trying it is pointless.
bool lacks_same_quota(const CloudSlice& order, const Source& source);

/// Moves the slice to the best of `sources`. False if there are none.
bool move_to_best(Round& round, const SliceReport& report, const std::vector<Source>& sources);
/// For a source that cannot serve the order at all: moves it to any other, without CapacityWait.
bool try_other_source(Round& round, const NodeSet& set, const SliceReport& report);

/// A job's running slices are billed while it waits for the rest. If this one has no source left to
/// try, gives them all back, to be ordered again later, and returns true.
bool give_back_if_sold_out(Round& round, const NodeSet& set, const SliceReport& report,
                           std::string_view why);
/// The same for a ready slice, when its job's other slices take too long for any other reason.
void give_back_if_overdue(Round& round, const NodeSet& set, const SliceReport& report);

/// Whether the slice costs money only because a job waits for it.
bool is_billed_in_vain(const Round& round, const Slice& slice);

} // namespace slices::reconcile
