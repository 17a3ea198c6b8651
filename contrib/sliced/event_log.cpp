#include "sliced/event_log.hpp"

#include "base/text.hpp"
#include "state/record.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <ctime>

namespace slices {
namespace {

std::string timestamp() {
    // systemd's journal stamps lines itself.
    static const bool is_stamped = std::getenv("JOURNAL_STREAM") != nullptr;
    if (is_stamped) {
        return {};
    }
    const auto milliseconds = wall_clock().time_since_epoch().count();
    const std::time_t seconds = milliseconds / 1000;
    std::tm local{};
    std::array<char, 32> text{};
    std::strftime(text.data(), text.size(), "%FT%T", localtime_r(&seconds, &local));
    return fmt::format("[{}.{:03}] ", text.data(), milliseconds % 1000);
}

struct SliceChange {
    std::string_view state;
    std::vector<JobId> jobs;
    std::string cause;
};

void log_change(std::string_view cluster, const Slice& slice, const SliceChange& change) {
    EventLog::write(Fields()
                        .add("slice", slice.id)
                        .add("state", change.state)
                        .add("layout", slice.type.text())
                        .add("zone", slice.zone)
                        .add("job", join_numbers(change.jobs))
                        .add("cause", change.cause)
                        .line() +
                    " hosts=" + host_list(cluster, slice.node_set, slice.hosts));
}

std::vector<JobId> jobs_only_on(const Slice& one, const Slice& other) {
    std::vector<JobId> jobs = one.jobs;
    std::erase_if(jobs, [&](JobId job) { return std::ranges::count(other.jobs, job) > 0; });
    return jobs;
}

/// Why a slice is in a state that it has just entered. Its note may be older than that.
std::string cause_of(Slice::State state, const Slice& slice) {
    const std::string_view capacity = name_of(slice.capacity);
    switch (state) {
    case Slice::State::wanted:
        return slice.attempt > 0     ? fmt::format("attempt {} is for {}", slice.attempt, capacity)
               : slice.is_spare      ? "it is a spare"
               : slice.held_for != 0 ? fmt::format("job {} may grow into it", slice.held_for)
               : slice.jobs.empty()  ? "its node set is static"
                                     : "a job needs it";
    case Slice::State::ordered:
        return fmt::format("the way is clear to ask for {} VMs", capacity);
    case Slice::State::registering:
        return "the cloud calls it active";
    case Slice::State::ready:
        return fmt::format("every host has registered, {} s after it was wanted",
                           std::chrono::floor<Seconds>(slice.since - slice.made).count());
    case Slice::State::deleting:
        break;
    }
    return slice.note;
}

std::string describe_expiry(const Slice& slice) {
    if (!slice.expires) {
        return "its maintenance has been called off";
    }
    const auto left = std::chrono::floor<Seconds>(*slice.expires - wall_clock());
    return fmt::format("maintenance or its lease ends it in {} s",
                       std::max(left, Seconds(0)).count());
}

std::vector<SliceChange> changes_between(const Slice& old, const Slice& slice,
                                         const std::vector<JobId>& last_jobs) {
    using State = Slice::State;
    const std::string_view state = name_of(slice.state);
    // A lost slice's jobs have been evicted by the time we see it.
    const auto& jobs = slice.state == State::deleting ? last_jobs : slice.jobs;
    std::vector<SliceChange> changes;
    if (old.state == State::ordered && slice.state == State::ready) {
        // Its hosts had registered before the cloud called it active.
        changes.push_back({name_of(State::registering), jobs, cause_of(State::registering, slice)});
    }
    if (old.state != slice.state || old.attempt != slice.attempt) {
        changes.push_back({state, jobs, cause_of(slice.state, slice)});
    }
    if (slice.state == State::deleting) {
        return changes;
    }
    if (old.note != slice.note && !slice.note.empty()) {
        changes.push_back({state, jobs, slice.note});
    } else if (old.expires != slice.expires && old.attempt == slice.attempt) {
        changes.push_back({state, jobs, describe_expiry(slice)});
    }
    if (auto left = jobs_only_on(old, slice); !left.empty()) {
        changes.push_back({state, std::move(left), "the job has left it"});
    }
    if (auto arrived = jobs_only_on(slice, old); !arrived.empty()) {
        changes.push_back({state, std::move(arrived), "the job has been given it"});
    }
    return changes;
}

} // namespace

void EventLog::write(std::string_view line) {
    std::fputs(fmt::format("{}{}\n", timestamp(), printable(line)).c_str(), stderr);
}

void EventLog::set_trouble(const std::string& subject, const std::string& trouble) {
    if (trouble.empty()) {
        if (troubles_.erase(subject) > 0) {
            write(fmt::format("{}: well again", subject));
        }
        return;
    }
    Trouble& known = troubles_.try_emplace(subject, Trouble{.since = wall_clock()}).first->second;
    if (std::exchange(known.words, trouble) != trouble) {
        for (const auto line : split(trouble, '\n')) {
            write(fmt::format("error: {}: {}", subject, line));
        }
    }
}

void EventLog::observe(std::string_view cluster, const SlurmView& view) {
    observe_pauses(view.paused);
    const bool is_first_view = !std::exchange(has_seen_view_, true);
    // The entries before `next` are those that this view has had so far.
    auto next = slices_.begin();
    for (const SliceReport& report : view.slices) {
        const Slice& slice = report.slice;
        if (next == slices_.end() || next->slice.id != slice.id) {
            const auto [known, is_new] = by_id_.try_emplace(slice.id);
            if (is_new) {
                known->second = slices_.emplace(next);
            }
            slices_.splice(next, slices_, known->second);
            next = known->second;
        }
        Entry& entry = *next++;
        if (entry.slice == slice) {
            continue;
        }
        if (!entry.slice.id.empty()) {
            for (const SliceChange& change : changes_between(entry.slice, slice, entry.last_jobs)) {
                log_change(cluster, slice, change);
            }
        } else {
            const std::string cause = !slice.note.empty() ? slice.note
                                      : is_first_view     ? "so it was when sliced first looked"
                                                          : cause_of(slice.state, slice);
            log_change(cluster, slice, {name_of(slice.state), slice.jobs, cause});
        }
        entry.slice = slice;
        entry.last_jobs = slice.jobs.empty() ? entry.last_jobs : slice.jobs;
    }
    for (; next != slices_.end(); next = slices_.erase(next)) {
        const Entry& entry = *next;
        log_change(cluster, entry.slice,
                   entry.slice.state == Slice::State::deleting
                       ? SliceChange{"gone", entry.last_jobs, "the cloud holds nothing of it"}
                       : SliceChange{"forgotten", entry.last_jobs, "slurmctld no longer knows it"});
        by_id_.erase(entry.slice.id);
    }
}

void EventLog::observe_pauses(const std::set<std::string>& paused) {
    for (const std::string& set : paused) {
        if (paused_.erase(set) == 0) {
            write(fmt::format("node set {} is paused", set));
        }
    }
    for (const std::string& set : std::exchange(paused_, paused)) {
        write(fmt::format("node set {} is resumed", set));
    }
}

} // namespace slices
