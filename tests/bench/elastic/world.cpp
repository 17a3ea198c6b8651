#include "world.hpp"

#include "../quiet_cluster.hpp"
#include "reconcile/reconciler.hpp"
#include "state/growth.hpp"

namespace elastic {

using namespace slices;

namespace {

constexpr Seconds between_checkpoints = std::chrono::minutes(15);
constexpr Seconds restart_time = std::chrono::minutes(2);
constexpr Seconds boot_time = std::chrono::minutes(5);
constexpr Seconds deletion_time = std::chrono::minutes(1);

/// Rounds are a second apart after any change, and then a quarter of the time since that change, up
/// to this. Timers can therefore only fire late.
constexpr Seconds longest_step = std::chrono::hours(1);

constexpr JobId only_job = 1;

Config static_set() {
    const TpuFamily& family = *find_tpu_family("tpu7x");
    const MachineType& machine = usual_machine(family);
    return {.node_sets = {{.name = "pod",
                           .mode = NodeSet::Mode::fixed,
                           .family = &family,
                           .machine = &machine,
                           .topology = *tpu_slice_spec(
                               family, *default_shape(family, slice_hosts * machine.chips)),
                           .hosts = slice_count * slice_hosts,
                           .zones = {"zone"}}}};
}

class World final : public QuietCluster {
public:
    World(const Faults& faults, std::uint32_t least, std::uint32_t most)
        : QuietCluster(slice_count * slice_hosts), faults_(faults),
          request_{{{*set_.topology, least, most}}} {}

    Outcome run() && {
        for (Time changed; now_ < faults_.end; now_ = next_round(changed)) {
            const std::uint64_t revision = table_.revision();
            const bool cloud_has_changed = advance_cloud();
            advance_slurm();
            reconcile();
            changed = cloud_has_changed || table_.revision() != revision ? now_ : changed;
        }
        count_work(true);
        return outcome_;
    }

    [[nodiscard]] std::optional<JobView> job(JobId) const override { return job_; }
    [[nodiscard]] JobDetails details(JobId id) const override { return {record_, {id}}; }
    [[nodiscard]] std::vector<Host> hosts_of(JobId) const override { return hosts_; }

private:
    using Phase = CloudSlice::Phase;

    struct Placed {
        std::uint32_t place = 0;
        Time since; ///< When it entered its phase.
    };

    void send(const Event& event) { handle(table_, event, now_); }

    [[nodiscard]] Time next_round(Time changed) const {
        Time next = now_ + std::clamp<Duration>((now_ - changed) / 4, Seconds(1), longest_step);
        const auto moment = faults_.moments.upper_bound(now_);
        return std::min({next, faults_.end, moment != faults_.moments.end() ? *moment : next});
    }

    /// An order waits until all the hosts of its place are in order.
    bool advance_cloud() {
        bool has_changed = false;
        cloud_.listed_at = now_;
        for (auto entry = cloud_.slices.begin(); entry != cloud_.slices.end();) {
            CloudSlice& slice = entry->second;
            Placed& placed = placed_.at(slice.id);
            const Phase before = slice.phase;
            if (before == Phase::deleting && now_ >= placed.since + deletion_time) {
                entry = cloud_.slices.erase(entry);
                has_changed = true;
                continue;
            }
            if (before == Phase::waiting &&
                !faults_.strikes(placed.place, now_ + Duration(1), now_)) {
                slice.phase = Phase::booting;
                slice.has_vms = true;
                slice.problem.reset();
            } else if ((before == Phase::booting || before == Phase::active) &&
                       faults_.strikes(placed.place, placed.since + Duration(1), now_)) {
                slice.phase = Phase::broken;
            } else if (before == Phase::booting && now_ >= placed.since + boot_time) {
                slice.phase = Phase::active;
            }
            has_changed = has_changed || slice.phase != before;
            placed.since = slice.phase != before ? now_ : placed.since;
            ++entry;
        }
        return has_changed;
    }

    void advance_slurm() {
        const Pool& pool = table_.pools().front();
        for (const Slice& slice : pool.slices) {
            if (slice.state == Slice::State::registering) {
                std::ranges::for_each(slice.hosts,
                                      [&](HostIndex host) { power[host] = Power::on; });
            }
        }
        if (record_.warned) {
            count_work(true);
            end_run(JobView::State::pending);
        }
        const std::vector<bool> all(set_.hosts, true);
        for (const JobId id : jobs_to_grow(table_, *this, now_)) {
            send(event::JobMayGrow{id, all, request_.preferred().most});
        }
        send(event::Tick{});
        const auto placement = job_.state == JobView::State::pending && job_.begins <= now_
                                   ? fit(pool, request_, {}, {.hosts = all, .earliest = now_})
                                   : std::nullopt;
        if (placement) {
            start(*placement);
        }
    }

    void start(const Placement& placement) {
        hosts_.clear();
        for (const HostIndex host : placement.hosts()) {
            hosts_.push_back({&set_, host});
        }
        job_.state = JobView::State::running;
        job_.is_configuring = true;
        JobTerms terms{.id = only_job, .gang = only_job};
        if (request_.is_elastic()) {
            terms.least_slices = request_.preferred().least;
            terms.most_slices = request_.preferred().most;
        }
        send(event::JobPlaced{terms, placement});
        send(event::Tick{});
    }

    /// Without a warning, the work since the last checkpoint is lost.
    void count_work(bool has_saved) {
        const Duration worked = std::max<Duration>(now_ - job_.started - restart_time, Seconds(0));
        if (job_.state == JobView::State::running && !job_.is_configuring) {
            outcome_.work += days(has_saved ? worked : worked - worked % between_checkpoints) *
                             static_cast<double>(hosts_.size()) / slice_hosts;
        }
    }

    void end_run(JobView::State state) {
        job_.state = state;
        send(event::JobEnded{only_job});
        job_.state = JobView::State::pending;
        job_.begins = now_ + std::chrono::minutes(2);
    }

    void reconcile() {
        const Actions actions = reconciler_.decide(config_, report_of(table_, *this), cloud_, now_);
        for (const Order& order : actions.create) {
            cloud_.slices[order.id] = {.id = order.id,
                                       .attempt = order.attempt,
                                       .hosts = order.hosts,
                                       .zone = order.zone,
                                       .phase = Phase::waiting,
                                       .problem = Error{ErrorKind::stockout, "in repair"}};
            placed_[order.id] = {split_host_name("pod", order.hosts.front())->second / slice_hosts,
                                 now_};
        }
        for (const std::string& id : actions.remove) {
            if (std::exchange(cloud_.slices.at(id).phase, Phase::deleting) != Phase::deleting) {
                placed_.at(id).since = now_;
            }
        }
        std::ranges::for_each(actions.commands, [&](const Command& command) { send(command); });
    }

    void launch(JobId) override {
        job_.is_configuring = false;
        job_.started = now_;
        ++outcome_.runs;
    }

    void change_job(const effect::OnJob::Action& action) override {
        std::visit(
            Overloaded{
                [&](const effect::AllowRestart& restart) { job_.begins = restart.at; },
                [&](const effect::Warn& warn) { record_.warned = warn.warning.deadline; },
                [&](const effect::CloseRun&) { record_.warned.reset(); },
                [&](const effect::RecordEarlyLosses& losses) {
                    record_.early_losses = losses.count;
                },
                [](const effect::Hold& hold) { throw std::logic_error("held: " + hold.cause); },
                [](const auto&) {}},
            action);
    }

    void evict(const effect::Evict&) override {
        if (job_.state == JobView::State::running) {
            count_work(false);
            end_run(JobView::State::node_failed);
        }
    }

    const Faults& faults_;
    const Config config_ = static_set();
    const NodeSet& set_ = config_.node_sets.front();
    Request request_;
    SliceTable table_{config_, "pod", 1};
    Reconciler reconciler_{"pod", 1};
    CloudView cloud_{.running_logins = {"login"}};
    std::map<std::string, Placed> placed_;
    JobView job_{.is_batch = true, .is_requeueable = true, .ends = Time(forever)};
    JobRecord record_;
    std::vector<Host> hosts_;
    Time now_;
    Outcome outcome_;
};

} // namespace

Outcome run(const Faults& faults, std::uint32_t least, std::uint32_t most) {
    return World(faults, least, most).run();
}

} // namespace elastic
