#include "lifecycle/reconciler.hpp"

#include "base/text.hpp"

#include <algorithm>
#include <set>

namespace slices {
namespace {

using Kind = Command::Kind;
using Phase = CloudSlice::Phase;
using State = Slice::State;

/// A job that cannot be killed must not keep its slice for ever.
constexpr Seconds longest_clearing{300};

/// A slice that is lost sooner than this after it was asked for slows its successor down.
constexpr Seconds youth{600};

/// In whole seconds, so that it can be compared with an unlimited time.
Seconds age(Time since, Time now) {
    return std::chrono::floor<Seconds>(now - since);
}

std::string cause_of_loss(const CloudSlice* made) {
    if (made != nullptr && made->problem) {
        return made->problem->message;
    }
    return made == nullptr || made->phase == Phase::deleting
               ? "it was deleted in the cloud, but not by sliced"
               : "the cloud no longer calls it active";
}

bool still_belongs(const NodeSet& set, const Slice& slice) {
    return can_serve(set, slice.type, 1) &&
           (set.mode == NodeSet::Mode::dynamic ||
            (slice.hosts.front() % slice.type.hosts() == 0 &&
             slice.hosts.back() - slice.hosts.front() + 1 == slice.hosts.size()));
}

} // namespace

class Reconciler::Step {
public:
    Step(Reconciler& memory, const Config& config, const SlurmView& slurm, const CloudView& cloud,
         Time now)
        : memory_(memory), config_(config), slurm_(slurm), cloud_(cloud), now_(now) {}

    Actions run() && {
        survey();
        for (const SliceReport& report : slurm_.slices) {
            tend(report);
        }
        for (const VacantPlace& place : slurm_.vacant) {
            actions_.commands.push_back(
                {.kind = Kind::found, .node_set = place.node_set, .first_host = place.first_host});
        }
        sweep_orphans();
        order_logins();
        std::erase_if(memory_.attempts_,
                      [&](const auto& entry) { return !known_.contains(entry.first); });
        return std::move(actions_);
    }

private:
    void survey() {
        for (const SliceReport& report : slurm_.slices) {
            known_[report.slice.id] = &report.slice;
            if (report.gang != 0) {
                gangs_[{report.gang, report.slice.node_set}].push_back(&report.slice);
            }
        }
        for (const auto& [id, made] : cloud_.slices) {
            const auto slice = known_.find(id);
            if (slice == known_.end() || slice->second->state == State::deleting) {
                for (const std::string& host : made.hosts) {
                    old_owner_of_[host] = &made;
                }
            }
        }
    }

    [[nodiscard]] const CloudSlice* in_cloud(const Slice& slice) const {
        const auto entry = cloud_.slices.find(slice.id);
        return entry == cloud_.slices.end() ? nullptr : &entry->second;
    }

    void command(Kind kind, const Slice& slice, std::string text = {}) {
        actions_.commands.push_back({.kind = kind,
                                     .id = slice.id,
                                     .attempt = slice.attempt,
                                     .text = std::move(text),
                                     .idle_since = slice.since});
    }

    void note(const Slice& slice, std::string text) {
        if (slice.note != text) {
            command(Kind::note, slice, std::move(text));
        }
    }

    void aim(const Slice& slice, std::uint32_t attempt, const Source& source) {
        if (aimed_.insert(slice.id).second) {
            actions_.commands.push_back({.kind = Kind::aim,
                                         .id = slice.id,
                                         .attempt = attempt,
                                         .zone = source.zone,
                                         .capacity = source.capacity});
        }
    }

    Pace& pace(const Slice& slice) { return memory_.paces_[slice.node_set]; }

    void tend(const SliceReport& report) {
        const Slice& slice = report.slice;
        const CloudSlice* made = in_cloud(slice);
        const NodeSet* set = config_.find_node_set(slice.node_set);
        if (slice.state == State::deleting) {
            if (made != nullptr) {
                actions_.remove.push_back(slice.id);
            } else {
                command(Kind::release, slice);
            }
        } else if (!report.trouble.empty()) {
            lose(slice, report.trouble);
        } else if (slice.state == State::ready &&
                   (made == nullptr || made->phase != Phase::active)) {
            lose(slice, cause_of_loss(made));
        } else if (slice.state == State::ready && made->attempt != slice.attempt) {
            lose(slice, "it was made again, which Slurm forgot in a crash");
        } else if (set == nullptr) {
            // Our slices.conf is older or newer than the controller's, until both are reloaded.
        } else if (slice.jobs.empty() && !still_belongs(*set, slice)) {
            command(Kind::expire, slice, "its node set has changed");
        } else if (slice.state == State::ready) {
            keep_warm(*set, report);
        } else if (slice.jobs.empty() && set->mode == NodeSet::Mode::dynamic) {
            command(Kind::expire, slice, "its job has gone");
        } else {
            make(*set, report, made);
        }
    }

    void lose(const Slice& slice, std::string cause) {
        if (slice.is_being_made()) {
            pace(slice).never_came.fail(now_, memory_.random_);
        } else if (now_ - slice.made < youth) {
            pace(slice).died_young.fail(now_, memory_.random_);
        }
        command(Kind::retire, slice, std::move(cause));
    }

    void keep_warm(const NodeSet& set, const SliceReport& report) {
        const Slice& slice = report.slice;
        if (memory_.attempts_.erase(slice.id) > 0) {
            pace(slice).never_came.succeed();
        }
        const Seconds idle = age(slice.since, now_);
        if (set.mode == NodeSet::Mode::dynamic && slice.jobs.empty() && idle > set.keep_warm &&
            (!report.clearing || idle > longest_clearing)) {
            command(Kind::expire, slice, "KeepWarm has run out");
        }
    }

    void make(const NodeSet& set, const SliceReport& report, const CloudSlice* made) {
        const Slice& slice = report.slice;
        Attempt& attempt = memory_.attempts_[slice.id];
        if (attempt.number != slice.attempt) {
            attempt = {.number = slice.attempt};
        }
        if (made != nullptr && made->attempt > slice.attempt) {
            // Slurm's record has been rolled back.
            aim_with_gang(report, made->attempt, {made->zone, made->capacity});
        } else if (slice.attempt == 0) {
            aim(slice, 1, first_source(set, report));
        } else if (const std::string& zone = zone_of_gang(report); zone != slice.zone) {
            aim(slice, slice.attempt + 1, {zone, slice.capacity});
        } else if (made != nullptr && made->attempt < slice.attempt) {
            actions_.remove.push_back(slice.id);
        } else if (slice.state == State::wanted) {
            if (made != nullptr || way_is_clear(slice)) {
                command(Kind::order, slice);
            }
        } else if (made == nullptr && slice.state == State::ordered && !attempt.placed) {
            if (older_slices_under(slice).empty()) {
                attempt.placed = true;
                place_order(set, slice);
            } else {
                // Slurm has been rolled back to before a successor, whose VMs may have registered.
                aim(slice, slice.attempt + 1, {slice.zone, slice.capacity});
            }
        } else if (made == nullptr) {
            try_again(slice, cause_of_loss(made));
        } else {
            attempt.placed = true;
            follow(set, report, *made, attempt);
        }
    }

    [[nodiscard]] std::vector<const Slice*> gang_of(const SliceReport& report) const {
        return report.gang == 0 ? std::vector{&report.slice}
                                : gangs_.at({report.gang, report.slice.node_set});
    }

    /// Its members can differ only after a crash. The one that has come furthest then decides.
    [[nodiscard]] const std::string& zone_of_gang(const SliceReport& report) const {
        const auto progress = [](const Slice* member) {
            return std::pair(member->state == State::ready, member->attempt);
        };
        return std::ranges::max(gang_of(report), {}, progress)->zone;
    }

    /// A job's slices stay in one zone, so a new one joins those that it already has.
    [[nodiscard]] Source first_source(const NodeSet& set, const SliceReport& report) const {
        std::vector<Source> sources = sources_for(set, report.slice);
        for (const Slice* sibling : gang_of(report)) {
            if (sibling->attempt > 0) {
                for (Source& source : sources) {
                    source.zone = sibling->zone;
                }
            }
        }
        return memory_.shortages_.best(sources, report.slice.type, now_);
    }

    [[nodiscard]] std::set<std::string> older_slices_under(const Slice& slice) const {
        std::set<std::string> in_the_way;
        for (const HostIndex host : slice.hosts) {
            const auto owner =
                old_owner_of_.find(host_name(memory_.cluster_, slice.node_set, host));
            if (owner != old_owner_of_.end()) {
                in_the_way.insert(owner->second->id);
            }
        }
        return in_the_way;
    }

    bool way_is_clear(const Slice& slice) {
        if (const auto in_the_way = older_slices_under(slice); !in_the_way.empty()) {
            obstacles_.insert(in_the_way.begin(), in_the_way.end());
            note(slice, fmt::format("hosts being reshaped: {} must be deleted first",
                                    counted(in_the_way.size(), "older slice")));
            return false;
        }
        if (pace(slice).never_came.allows(now_) && pace(slice).died_young.allows(now_)) {
            return true;
        }
        if (slice.note.empty()) {
            note(slice, "backing off, because slices of this node set have been failing");
        }
        return false;
    }

    void place_order(const NodeSet& set, const Slice& slice) {
        SliceOrder order{.id = slice.id,
                         .attempt = slice.attempt,
                         .node_set = set.name,
                         .type = slice.type,
                         .zone = slice.zone,
                         .capacity = slice.capacity,
                         .reservation = set.reservation,
                         .lease = lease_for(slice),
                         .vm = set.vm};
        for (const HostIndex host : slice.hosts) {
            order.hosts.push_back(host_name(memory_.cluster_, set.name, host));
        }
        actions_.create.push_back(std::move(order));
    }

    void follow(const NodeSet& set, const SliceReport& report, const CloudSlice& made,
                Attempt& attempt) {
        const Slice& slice = report.slice;
        const std::string problem = made.problem ? made.problem->message : std::string();
        const std::string where = fmt::format("{} in {}", name_of(slice.capacity), slice.zone);
        switch (made.phase) {
        case Phase::unfinished:
            place_order(set, slice);
            break;
        case Phase::ordering:
        case Phase::booting:
            note(slice, problem.empty() ? fmt::format("VMs being made ({})", where)
                                        : fmt::format("VMs being made ({}): {}", where, problem));
            break;
        case Phase::waiting:
            attempt.short_since = attempt.short_since.value_or(now_);
            note(slice,
                 fmt::format("waiting for {} ({}): {}",
                             made.problem && made.problem->kind == ErrorKind::quota ? "quota"
                                                                                    : "capacity",
                             where, problem));
            if (age(*attempt.short_since, now_) >= set.capacity_wait) {
                move_on(set, report);
            }
            break;
        case Phase::refused:
            if (!move_on(set, report)) {
                aim(slice, slice.attempt + 1, {slice.zone, slice.capacity});
            }
            pace(slice).never_came.fail(now_, memory_.random_);
            note(slice, fmt::format("the cloud refused the order ({}): {}", where, problem));
            break;
        case Phase::active:
            await_hosts(report);
            break;
        case Phase::broken:
        case Phase::deleting:
            try_again(slice, cause_of_loss(&made));
            break;
        }
    }

    void await_hosts(const SliceReport& report) {
        const Slice& slice = report.slice;
        if (slice.state == State::ordered) {
            command(Kind::active, slice);
            if (slice.capacity == Capacity::flex_start) {
                // The lease began at some time after the order; the order is the safe guess.
                actions_.commands.back().expires = slice.since + lease_for(slice);
            }
            note(slice, "VMs running, hosts registering");
        } else if (!report.silent.empty() && age(slice.since, now_) > config_.register_timeout) {
            lose(slice, fmt::format("host {} did not register within RegisterTimeout; see its "
                                    "start-up and slurmd logs",
                                    report.silent));
        }
    }

    /// No job has started on it, so the job keeps its hosts and loses nothing but time.
    void try_again(const Slice& slice, std::string_view cause) {
        pace(slice).never_came.fail(now_, memory_.random_);
        aim(slice, slice.attempt + 1, {slice.zone, slice.capacity});
        note(slice, fmt::format("being made again: {}", cause));
    }

    /// Takes the slice to its next source. False if there is no other: the order then keeps its
    /// place in the cloud's queue.
    bool move_on(const NodeSet& set, const SliceReport& report) {
        const Slice& slice = report.slice;
        const Source current{slice.zone, slice.capacity};
        std::vector<Source> others = sources_for(set, slice);
        std::erase(others, current);
        if (others.empty()) {
            return false;
        }
        memory_.shortages_.add(current, slice.type, now_);
        aim_with_gang(report, slice.attempt + 1, memory_.shortages_.best(others, slice.type, now_));
        return true;
    }

    /// The rest of its job goes along, if that is in another zone.
    void aim_with_gang(const SliceReport& report, std::uint32_t attempt, const Source& source) {
        aim(report.slice, attempt, source);
        for (const Slice* member : gang_of(report)) {
            if (member->zone != source.zone) {
                aim(*member, member->attempt + 1, source);
            }
        }
    }

    /// Slices that bear our mark and that Slurm has forgotten, as it may in a crash.
    void sweep_orphans() {
        std::erase_if(memory_.orphans_, [&](const auto& entry) {
            return known_.contains(entry.first) || !cloud_.slices.contains(entry.first);
        });
        for (const auto& [id, made] : cloud_.slices) {
            if (known_.contains(id)) {
                continue;
            }
            const auto [orphan, is_new] = memory_.orphans_.try_emplace(id, now_);
            if (is_new) {
                actions_.notices.push_back(fmt::format(
                    "slice {} ({}) is unknown to Slurm, and will be deleted after OrphanGrace", id,
                    made.layout));
            }
            if (obstacles_.contains(id) || age(orphan->second, now_) >= config_.orphan_grace) {
                actions_.remove.push_back(id);
            }
        }
    }

    void order_logins() {
        for (const LoginSet& set : config_.login_sets) {
            for (std::uint32_t i = 0; i < set.count; ++i) {
                actions_.logins.push_back({.name = host_name(memory_.cluster_, set.name, i),
                                           .zone = set.zones[i % set.zones.size()],
                                           .machine_type = set.machine_type,
                                           .vm = set.vm});
            }
        }
    }

    Reconciler& memory_;
    const Config& config_;
    const SlurmView& slurm_;
    const CloudView& cloud_;
    Time now_;
    Actions actions_;
    std::map<std::string_view, const Slice*> known_;
    std::map<std::pair<JobId, std::string_view>, std::vector<const Slice*>> gangs_;
    std::map<std::string_view, const CloudSlice*> old_owner_of_; ///< By VM name.
    std::set<std::string> obstacles_; ///< Old slices whose VMs' names a new one needs.
    std::set<std::string_view> aimed_;
};

Reconciler::Reconciler(std::string cluster, std::uint64_t seed)
    : cluster_(std::move(cluster)), random_(seed) {}

Actions Reconciler::step(const Config& config, const SlurmView& slurm, const CloudView& cloud,
                         Time now) {
    // With either side unknown, an absence means nothing.
    if (!slurm.frozen.empty() || !cloud.listed_at) {
        return {};
    }
    return Step(*this, config, slurm, cloud, now).run();
}

} // namespace slices
