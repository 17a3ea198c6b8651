#include "lifecycle/ledger.hpp"

#include "lifecycle/cloud.hpp"

#include <algorithm>

namespace slices {
namespace {

using State = Slice::State;

/// A host's own registration can be lost, as when the controller restarts, and Slurm never asks a
/// node that it believes to be booting.
constexpr Seconds roll_call_interval{5};

/// Slurm works out a host's boot time from whole seconds of uptime.
constexpr Seconds boot_time_slack{2};

/// A lease starts before the hosts have booted and registered.
constexpr Seconds lease_margin{900};

Slice wanted_by(const Lodger& job, const NodeSet& set, const SliceType& type) {
    return {.node_set = set.name,
            .type = type,
            .required_capacity = job.capacity,
            .lease = job.time_limit > Seconds(0) ? job.time_limit + lease_margin : Seconds(0),
            .user = set.reuse_across_users ? std::nullopt : std::optional(job.user)};
}

/// Whether the job would be content with the slice, and could end before the slice does.
bool suits(const Slice& slice, const Lodger& job, Time now) {
    if (slice.state == State::deleting || slice.user.value_or(job.user) != job.user) {
        return false;
    }
    const Seconds needed = job.time_limit > Seconds(0) ? job.time_limit : forever;
    if (slice.is_being_made()) {
        // It may yet be any kind that its first job accepts.
        return (!job.capacity || job.capacity == slice.required_capacity) &&
               (slice.lease == Seconds(0) || needed + lease_margin <= slice.lease ||
                (slice.attempt > 0 && slice.capacity != Capacity::flex_start));
    }
    return job.capacity.value_or(slice.capacity) == slice.capacity &&
           (!slice.expires || now + needed <= *slice.expires);
}

} // namespace

Ledger::Ledger(const Config& config, std::string cluster_name, Cluster& cluster, std::uint64_t seed)
    : config_(config), cluster_name_(std::move(cluster_name)), cluster_(cluster), random_(seed),
      pools_(config.node_sets.begin(), config.node_sets.end()) {}

const Pool& Ledger::pool_of(const NodeSet& set) const {
    return pools_[static_cast<std::size_t>(&set - config_.node_sets.data())];
}

Pool& Ledger::pool_of(const Slice& slice) {
    return pools_[static_cast<std::size_t>(&set_of(slice) - config_.node_sets.data())];
}

const NodeSet& Ledger::set_of(const Slice& slice) const {
    return *config_.find_node_set(slice.node_set);
}

Slice& Ledger::enter(Pool& pool, Slice slice) {
    Slice& entered = pool.slices.emplace_back(std::move(slice));
    by_id_[entered.id] = &entered;
    for (const HostIndex host : entered.hosts) {
        pool.slice_on[host] = &entered;
    }
    return entered;
}

std::string Ledger::new_id() {
    // Without vowels an id spells no word, and without 0 and 1 none is misread.
    constexpr std::string_view alphabet = "bcdfghjkmnpqrstvwxz23456789";
    std::string id(10, ' ');
    for (char& c : id) {
        c = alphabet[random_() % alphabet.size()];
    }
    return id;
}

Slice& Ledger::make(Slice slice, const std::string& order_id, std::string_view needed_by,
                    Time now) {
    Pool& pool = pool_of(slice);
    for (const HostIndex host : slice.hosts) {
        if (Slice* older = pool.slice_on[host]) {
            retire(*older, fmt::format("{} needs its hosts", needed_by), false, now);
        }
    }
    slice.id =
        slice.type.is_tpu()
            ? order_id
            : batch_member(order_id, host_name(cluster_name_, slice.node_set, slice.hosts.front()));
    slice.made = slice.since = now;
    Slice& made = enter(pool, std::move(slice));
    await_boot(made, now);
    write_records(made);
    return made;
}

void Ledger::await_boot(const Slice& slice, Time booted_after) {
    const NodeSet& set = set_of(slice);
    for (const HostIndex host : slice.hosts) {
        cluster_.await_boot(set, host, booted_after);
    }
}

void Ledger::lodge(const Lodger& job, Slice& slice) {
    if (std::ranges::find(slice.jobs, job.id) != slice.jobs.end()) {
        return;
    }
    Tenancy& tenancy = tenancies_.try_emplace(job.id, Tenancy{.lodger = job}).first->second;
    tenancy.slices.push_back(&slice);
    slice.jobs.push_back(job.id);
    waiting_[job.id] = &tenancy;
    ++revision_;
}

void Ledger::move_to(Slice& slice, State state, Time now) {
    slice.state = state;
    slice.since = now;
    roll_calls_.erase(slice.id);
    if (state == State::registering) {
        roll_calls_[slice.id] = now + roll_call_interval;
    }
    write_records(slice);
    if (state != State::deleting) {
        for (const JobId job : slice.jobs) {
            brief(tenancies_.at(job));
        }
    }
}

void Ledger::write_records(const Slice& slice) {
    const Pool& pool = pool_of(slice);
    for (std::uint32_t rank = 0; const HostIndex host : slice.hosts) {
        if (pool.slice_on[host] == &slice) {
            cluster_.set_comment(
                *pool.set, host,
                with_record(cluster_.comment(*pool.set, host), HostRecord::text(slice, rank)));
        }
        ++rank;
    }
    ++revision_;
}

void Ledger::brief(const Tenancy& tenancy) {
    Briefing briefing{.cluster = cluster_name_, .layout = tenancy.lodger.layout};
    for (const Slice* slice : tenancy.slices) {
        briefing.slices.push_back(*slice);
    }
    std::ranges::sort(briefing.slices, {}, &Slice::hosts);
    cluster_.brief(tenancy.lodger.id, briefing);
}

void Ledger::assign(const Lodger& job, const NodeSet& set, const Demand& demand,
                    const Placement& placement, Time now) {
    end(job.id, now);
    for (const Slice* slice : placement.reused) {
        lodge(job, *by_id_.at(slice->id));
    }
    Lodger asker = job;
    asker.capacity = demand.capacity;
    asker.time_limit = demand.time_limit;
    Slice wanted = wanted_by(asker, set, demand.type);
    for (const HostIndex host : placement.fresh) {
        wanted.hosts.push_back(host);
        if (wanted.hosts.size() == demand.type.hosts()) {
            lodge(job, make(wanted, new_id(), fmt::format("job {}", job.id), now));
            wanted.hosts.clear();
        }
    }
    brief(tenancies_.at(job.id));
}

bool Ledger::is_shared_with(const Lodger& job, const NodeSet& set, HostIndex host, Time now) const {
    const Pool& pool = pool_of(set);
    const Slice* slice = pool.slice_on[host];
    if (pool.paused) {
        return false;
    }
    if (set.mode == NodeSet::Mode::fixed) {
        return slice != nullptr && slice->state == State::ready && suits(*slice, job, now);
    }
    return lone_host_type(set) &&
           (slice == nullptr || slice->jobs.empty() || suits(*slice, job, now));
}

void Ledger::share(const Lodger& job, const NodeSet& set, const std::vector<HostIndex>& hosts,
                   Time now) {
    const auto lone_type = lone_host_type(set);
    const std::string batch = new_id();
    for (const HostIndex host : hosts) {
        Slice* slice = pool_of(set).slice_on[host];
        if (lone_type && (slice == nullptr || slice->state == State::deleting ||
                          (slice->jobs.empty() && !suits(*slice, job, now)))) {
            Slice wanted = wanted_by(job, set, *lone_type);
            wanted.hosts = {host};
            slice = &make(wanted, lone_type->is_tpu() ? new_id() : batch,
                          fmt::format("job {}", job.id), now);
        }
        lodge(job, *slice);
    }
    brief(tenancies_.at(job.id));
}

bool Ledger::holds_back(JobId job) const {
    const auto entry = waiting_.find(job);
    if (entry == waiting_.end()) {
        return false;
    }
    // The components of a heterogeneous job are numbered in a row, and wait for each other.
    const JobId gang = entry->second->lodger.gang;
    const auto is_unready = [](const Slice* slice) { return slice->state != State::ready; };
    for (auto member = waiting_.lower_bound(gang);
         member != waiting_.end() && member->second->lodger.gang == gang; ++member) {
        if (std::ranges::any_of(member->second->slices, is_unready)) {
            return true;
        }
    }
    return false;
}

void Ledger::unlodge(JobId job, Slice& slice, Time now) {
    std::erase(slice.jobs, job);
    if (slice.jobs.empty() && slice.state == State::ready) {
        slice.since = now;
        write_records(slice);
    }
}

void Ledger::leave(JobId job, const std::string& slice_id, Time now) {
    Slice* slice = by_id_.at(slice_id);
    if (const auto entry = tenancies_.find(job);
        entry != tenancies_.end() && std::erase(entry->second.slices, slice) > 0) {
        unlodge(job, *slice, now);
        brief(entry->second);
        ++revision_;
    }
}

bool Ledger::end(JobId job, Time now) {
    stranded_.erase(job);
    const auto entry = tenancies_.find(job);
    if (entry == tenancies_.end()) {
        return false;
    }
    for (Slice* slice : entry->second.slices) {
        unlodge(job, *slice, now);
    }
    waiting_.erase(job);
    tenancies_.erase(entry);
    ++revision_;
    return true;
}

void Ledger::apply(const Command& command, Time now) {
    if (command.kind == Command::Kind::found) {
        found(command, now);
        return;
    }
    const auto entry = by_id_.find(command.id);
    if (entry == by_id_.end()) {
        return;
    }
    Slice& slice = *entry->second;
    const auto is_at = [&](State state) {
        return slice.state == state && slice.attempt == command.attempt;
    };
    switch (command.kind) {
    case Command::Kind::found:
        break;
    case Command::Kind::aim:
        aim(slice, command, now);
        break;
    case Command::Kind::order:
        if (is_at(State::wanted)) {
            // Whatever has registered so far was an older slice's VM.
            await_boot(slice, slice.made - boot_time_slack);
            move_to(slice, State::ordered, now);
        }
        break;
    case Command::Kind::active:
        if (is_at(State::ordered)) {
            slice.expires = command.expires;
            move_to(slice, State::registering, now);
        }
        break;
    case Command::Kind::note:
        if (slice.is_being_made()) {
            note(slice, command.text);
        }
        break;
    case Command::Kind::retire:
        // Its last host may have registered since sliced looked. Any other cause will be told
        // again.
        if (slice.state != State::ready || !command.idle_since ||
            command.idle_since == std::chrono::floor<Seconds>(slice.since)) {
            retire(slice, command.text, true, now);
        }
        break;
    case Command::Kind::expire:
        if (slice.jobs.empty() && command.idle_since == std::chrono::floor<Seconds>(slice.since)) {
            retire(slice, command.text, false, now);
        }
        break;
    case Command::Kind::release:
        if (slice.state == State::deleting) {
            release(slice);
        }
        break;
    }
}

bool Ledger::is_vacant(const Pool& pool, HostIndex first_host) const {
    const NodeSet& set = *pool.set;
    if (set.mode != NodeSet::Mode::fixed || first_host >= set.hosts ||
        first_host % set.topology->hosts() != 0) {
        return false;
    }
    for (HostIndex host = first_host; host < first_host + set.topology->hosts(); ++host) {
        if (pool.slice_on[host] != nullptr) {
            return false;
        }
        if (const HostView seen = cluster_.look_at(set, host); seen.barred || seen.busy) {
            return false;
        }
    }
    return true;
}

void Ledger::found(const Command& command, Time now) {
    const NodeSet* set = config_.find_node_set(command.node_set);
    if (set == nullptr || !is_vacant(pool_of(*set), command.first_host)) {
        return;
    }
    Slice slice{.node_set = set->name, .type = *set->topology};
    while (slice.hosts.size() < slice.type.hosts()) {
        slice.hosts.push_back(command.first_host + static_cast<HostIndex>(slice.hosts.size()));
    }
    make(slice, new_id(), "a static slice", now);
}

void Ledger::aim(Slice& slice, const Command& command, Time now) {
    // A ready slice follows the rest of its job to another zone, unless that job has begun.
    const bool may_move =
        slice.is_being_made() ||
        (slice.state == State::ready && !slice.jobs.empty() &&
         std::ranges::all_of(slice.jobs, [&](JobId job) { return holds_back(job); }));
    if (!may_move || command.attempt <= slice.attempt) {
        return;
    }
    slice.attempt = command.attempt;
    slice.zone = command.zone;
    slice.capacity = command.capacity;
    slice.expires.reset();
    await_boot(slice, now);
    move_to(slice, State::wanted, now);
}

void Ledger::note(Slice& slice, const std::string& text) {
    slice.note = text;
    write_records(slice);
    for (const JobId job : slice.jobs) {
        cluster_.explain(job, text);
    }
}

void Ledger::retire(Slice& slice, const std::string& cause, bool is_fault, Time now) {
    if (slice.state == State::deleting) {
        return;
    }
    slice.note = cause;
    move_to(slice, State::deleting, now);
    const std::string story = fmt::format("slice {} was lost: {}", slice.id, cause);
    const NodeSet& set = set_of(slice);
    if (!slice.jobs.empty()) {
        cluster_.evict(std::vector(slice.jobs), set, slice.hosts, story);
    }
    for (const HostIndex host : slice.hosts) {
        cluster_.await_deletion(set, host, is_fault ? story : std::string_view());
    }
}

void Ledger::release(Slice& slice) {
    Pool& pool = pool_of(slice);
    for (const HostIndex host : slice.hosts) {
        if (pool.slice_on[host] == &slice) {
            pool.slice_on[host] = nullptr;
            cluster_.switch_off(*pool.set, host);
            cluster_.set_comment(*pool.set, host,
                                 with_record(cluster_.comment(*pool.set, host), ""));
        }
    }
    for (const JobId job : slice.jobs) {
        std::erase(tenancies_.at(job).slices, &slice);
    }
    by_id_.erase(slice.id);
    pool.slices.remove_if([&](const Slice& other) { return &other == &slice; });
    ++revision_;
}

std::vector<HostIndex> Ledger::silent_hosts(const Slice& slice) const {
    const NodeSet& set = set_of(slice);
    std::vector<HostIndex> silent = slice.hosts;
    std::erase_if(silent, [&](HostIndex host) {
        const HostView seen = cluster_.look_at(set, host);
        return seen.power == Power::on && seen.fault.empty();
    });
    return silent;
}

Progress Ledger::tend(Time now) {
    for (const auto& [job, place] : std::exchange(stranded_, {})) {
        cluster_.evict({job}, *place.set, {place.index},
                       "its slice had been given up before the controller restarted");
    }
    std::vector<Slice*> registered;
    for (auto& [id, next_call] : roll_calls_) {
        Slice* slice = by_id_.at(id);
        if (const auto silent = silent_hosts(*slice); silent.empty()) {
            registered.push_back(slice);
        } else if (now >= next_call) {
            cluster_.call_roll(set_of(*slice), silent);
            next_call = now + roll_call_interval;
        }
    }
    Progress progress;
    for (Slice* slice : registered) {
        progress.idle_slice_ready = progress.idle_slice_ready || slice->jobs.empty();
        slice->note.clear();
        move_to(*slice, State::ready, now);
    }

    // A launch that fails ends the job, which changes `waiting_`.
    std::vector<JobId> free_to_go;
    for (const auto& [job, tenancy] : waiting_) {
        if (!holds_back(job)) {
            free_to_go.push_back(job);
        }
    }
    progress.unfinished = !roll_calls_.empty();
    for (const JobId job : free_to_go) {
        if (cluster_.launch(job)) {
            waiting_.erase(job);
        } else {
            progress.unfinished = true;
        }
    }
    return progress;
}

void Ledger::audit() {
    for (Pool& pool : pools_) {
        const NodeSet& set = *pool.set;
        for (HostIndex host = 0; host < set.hosts; ++host) {
            const Slice* slice = pool.slice_on[host];
            if (slice == nullptr) {
                // As after `scontrol update state=power_up`: no VM will come.
                if (const HostView seen = cluster_.look_at(set, host);
                    seen.power != Power::off && !seen.busy) {
                    cluster_.switch_off(set, host);
                }
                continue;
            }
            if (cluster_.comment(set, host).find(slice->id) == std::string_view::npos) {
                write_records(*slice);
            }
            if (slice->state == State::deleting) {
                cluster_.await_deletion(set, host, {});
            }
        }
    }
}

SliceReport Ledger::report_on(const Slice& slice) const {
    SliceReport report{.slice = slice};
    if (slice.state == State::deleting) {
        return report;
    }
    if (!slice.jobs.empty() && holds_back(slice.jobs.front())) {
        report.gang = tenancies_.at(slice.jobs.front()).lodger.gang;
    }
    const NodeSet& set = set_of(slice);
    const auto name = [&](HostIndex host) { return host_name(cluster_name_, set.name, host); };
    for (const HostIndex host : slice.hosts) {
        const HostView seen = cluster_.look_at(set, host);
        report.clearing = report.clearing || seen.clearing;
        if (!report.trouble.empty()) {
            continue;
        }
        if (!seen.fault.empty()) {
            report.trouble = fmt::format("host {} is down: {}", name(host), seen.fault);
        } else if (seen.power == Power::off || seen.power == Power::stopping) {
            report.trouble = fmt::format("host {} was powered down", name(host));
        } else if (seen.power == Power::starting && slice.state == State::registering &&
                   report.silent.empty()) {
            report.silent = name(host);
        }
    }
    return report;
}

SlurmView Ledger::view() const {
    SlurmView view;
    for (const Pool& pool : pools_) {
        for (const Slice& slice : pool.slices) {
            view.slices.push_back(report_on(slice));
        }
        if (pool.set->mode != NodeSet::Mode::fixed) {
            continue;
        }
        for (HostIndex host = 0; host < pool.set->hosts; host += pool.set->topology->hosts()) {
            if (is_vacant(pool, host)) {
                view.vacant.push_back({pool.set->name, host});
            }
        }
    }
    return view;
}

} // namespace slices
