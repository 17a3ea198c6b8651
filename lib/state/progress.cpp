#include "state/progress.hpp"

#include "base/text.hpp"
#include "state/charges.hpp"
#include "state/holds.hpp"
#include "state/queue.hpp"
#include "state/transition.hpp"

#include <algorithm>

namespace slices {
namespace {

using Phase = Allocation::Phase;

template <typename Slices>
Activity wait_for(const Slices& slices) {
    return std::ranges::all_of(slices, &Slice::is_granted) ? Activity::boot : Activity::capacity;
}

/// For a job that has lost its run, and is yet to have hosts again.
Activity activity_before_restart(const SliceTable& table, JobId id, const JobHistory& history) {
    const auto held = slices_held_for(table, id);
    if (!table.is_leaving(id) && std::ranges::any_of(held, &Slice::is_being_made)) {
        return wait_for(held);
    }
    const bool was_planned =
        history.activity == Activity::restarts ||
        (!history.runs.empty() && history.runs.back().ended_by == ended_by::other_job);
    return was_planned ? Activity::restarts : Activity::faults;
}

Activity activity_of(const SliceTable& table, JobId id, const JobRecord& record,
                     const JobHistory& history) {
    const Phase phase = table.phase_of(id);
    if (phase == Phase::running) {
        const bool is_saving = record.warned && !record.done && record.stopped_by.empty();
        return table.allocations().at(id).is_stalled ? Activity::faults
               : is_saving                           ? Activity::restarts
                                                     : Activity::running;
    }
    if (phase == Phase::waiting) {
        return wait_for(table.allocations().at(id).slices);
    }
    if (table.is_queued(id)) {
        const auto groups = groups_of(table.allocations().at(id));
        return std::ranges::count(groups, Activity::boot, wait_for<Group>) > 0 ? Activity::boot
                                                                               : Activity::capacity;
    }
    if (phase == Phase::requeued || is_held_for_restart(table, id)) {
        return activity_before_restart(table, id, history);
    }
    // Readers count a pending job's time in the queue from when it is eligible.
    return Activity::none;
}

JobHistory::Run run_on(const Allocation& allocation, Time start) {
    JobHistory::Run run{.start = start, .layout = allocation.terms.layout};
    std::set<std::string> zones;
    std::set<std::string> kinds;
    for (const Slice* slice : allocation.slices) {
        run.hosts += static_cast<std::uint32_t>(slice->hosts.size());
        zones.insert(slice->zone);
        kinds.emplace(name_of(slice->capacity));
    }
    run.zone = join({zones.begin(), zones.end()}, ",");
    run.capacity = join({kinds.begin(), kinds.end()}, ",");
    return run;
}

std::string_view ending_of(const Allocation& allocation, const JobView& job,
                           const JobRecord& record) {
    using State = JobView::State;
    if (!record.stopped_by.empty() && (!record.done || job.state == State::stopped)) {
        return record.stopped_by;
    }
    if ((allocation.is_stalled || record.warned_of == ended_by::stall) && !record.done) {
        return ended_by::stall;
    }
    if (job.state == State::stopped && !job.is_preempted) {
        return job.has_timed_out ? ended_by::timeout : ended_by::cancelled;
    }
    if (job.is_preempted && !record.done) {
        return ended_by::other_job;
    }
    if (record.warned && !record.done) {
        // The first release did not say what it warned of.
        return record.warned_of.empty() ? ended_by::maintenance : record.warned_of;
    }
    return job.state == State::node_failed
               ? (allocation.is_reclaimed ? ended_by::preemption : ended_by::fault)
           : job.state == State::failed || job.is_out_of_memory ? ended_by::failed
           : job.state == State::completed                      ? ended_by::completed
                                                                : ended_by::requeue;
}

void store(Transition& change, JobId job, JobHistory history, bool is_news = true) {
    change.histories.emplace_back(effect::OnJob{
        job, effect::RecordHistory{std::make_shared<JobHistory>(std::move(history)), is_news}});
}

} // namespace

std::string how_run_ends(const Transition& change, JobId id) {
    const auto job =
        change.table.phase_of(id) == Phase::running ? change.cluster.job(id) : std::nullopt;
    return job ? std::string(ending_of(change.table.allocations().at(id), *job,
                                       change.cluster.details(id).record))
               : "";
}

void note_progress(Transition& change, JobId id, std::string_view ending) {
    SliceTable& table = change.table;
    const auto job = change.cluster.job(id);
    if (!job) {
        return;
    }
    const JobRecord record = change.cluster.details(id).record;
    const JobHistory before = change.cluster.history(id);
    JobHistory history = before;
    const bool is_running = table.phase_of(id) == Phase::running;
    Allocation* allocation = table.allocations().contains(id) ? &table.allocation(id) : nullptr;
    if ((allocation == nullptr || allocation->slices.empty()) &&
        (is_running || before == JobHistory())) {
        // It is a component on the site's own nodes, or has had nothing of ours.
        return;
    }
    if (history.activity == Activity::none &&
        (table.is_queued(id) || (allocation != nullptr && allocation->has_hosts()))) {
        history.enter_queue(std::max(job->submitted, job->begins), change.now);
    }
    const auto hourly = hourly_cost_of(table, change.cluster, id);
    if (is_running && !history.has_open_run()) {
        // It may have been running since before an upgrade.
        history.advance(before == JobHistory() ? std::min(job->started, change.now) : change.now);
        history.begin_run(run_on(*allocation, history.updated));
        history.activity = Activity::running;
        history.set_hourly_cost(hourly);
    }
    history.advance(change.now);
    if (!is_running && history.has_open_run()) {
        // Only a restart of the controller ends a run without an event.
        history.end_run(ending.empty() ? ended_by::fault : ending);
    } else if (!is_running && !history.runs.empty() && history.runs.back().cause.empty() &&
               has_cause(history.runs.back().ended_by)) {
        history.runs.back().cause = record.lost;
    }
    const Activity activity = activity_of(table, id, record, history);
    if (is_running && activity == Activity::faults && history.activity == Activity::running) {
        history.revise(allocation->quiet_since, Activity::faults);
    }
    history.activity = activity;
    history.set_hourly_cost(hourly);
    if (allocation != nullptr) {
        allocation->cost = {history.cost.value_or(0), history.hourly_cost, history.updated};
        allocation->stop_at =
            is_running && !allocation->stop_at ? record.stop_at : allocation->stop_at;
    }
    if (history.activity != before.activity || history.runs != before.runs ||
        std::abs(history.hourly_cost - before.hourly_cost) > 1e-6) {
        store(change, id, std::move(history));
    }
}

void blame_last_run_on_fault(Transition& change, JobId job) {
    if (JobHistory history = change.cluster.history(job);
        !history.runs.empty() && history.runs.back().ended_by == ended_by::failed) {
        history.runs.back().ended_by = ended_by::fault;
        history.activity = Activity::faults;
        store(change, job, std::move(history));
    }
}

void on(Transition& change, const event::ChipsSampled& sampled) {
    if (change.table.phase_of(sampled.job) != Phase::running) {
        return;
    }
    JobHistory history = change.cluster.history(sampled.job);
    history.chips.add(sampled.use);
    history.chips_reported = change.now;
    change.table.chip_use[sampled.job] = {sampled.use, change.now};
    store(change, sampled.job, std::move(history), false);
}

} // namespace slices
