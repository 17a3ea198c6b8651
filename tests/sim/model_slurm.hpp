// slurmctld around the real slice table, job policy and scheduling policy. Like Slurm it saves
// nodes and jobs at separate moments, and after a crash it goes on from whatever each file held.
#pragma once

#include "model_cloud.hpp"
#include "model_usage.hpp"
#include "sched/trigger.hpp"
#include "state/events.hpp"

namespace slices::sim {

inline constexpr std::string_view cluster_name = "sim";

struct Node {
    std::string name;
    Power power = Power::off;
    Time booted_after;
    Time last_heard;
    std::uint64_t vm = 0; ///< The serial of the one that registered; 0 if that is not known.
    std::string fault;
    std::string boot_failure;
    bool barred = false;
    std::string comment;
    std::string admins_text; ///< What an admin last put in the comment.
};

struct Job {
    enum class State { pending, configuring, running, ended };

    JobTerms terms;
    std::vector<const NodeSet*> sets; ///< Those of its partition.
    const NodeSet* set = nullptr;     ///< Where it has hosts, or last had.
    std::optional<Request> slices;    ///< Without one it takes any `count` hosts.
    std::uint32_t count = 1;          ///< Or up to `terms.most_slices`.
    std::size_t option = 0;           ///< The alternative that it was last given.
    Duration length;
    State state = State::pending;
    std::vector<HostIndex> hosts; ///< While it is pending or ended: those that it is still leaving.
    std::string job_topology;
    Time work_ends;
    Time ends;             ///< Sooner, if it is warned. Once it has ended, when it did.
    std::uint64_t run = 0; ///< Tells this launch from every other.
    std::vector<HostIndex> last_hosts;
    JobView view; ///< Its `state` counts only once the job has ended.
    JobRecord record;
    JobHistory history;
    RestartCounters counters;
    bool held = false;
    bool launch_failed = false;
    bool client_died = false;
    bool ignores_warnings = false;
    bool never_saves = false; ///< It ignores warnings too, but does not hang.

    // What only the rules know.
    Time got_hosts;
    bool work_is_whole = false;
    bool may_give_up = false;     ///< It was cancelled, or failed with no warning.
    bool saw_restart = false;     ///< The controller has restarted since the job last started.
    bool gave_hosts_back = false; ///< Since it last started.
    std::uint32_t launches = 0;
    std::uint32_t wasted_starts = 0; ///< Requeues by Slurm itself, before a launch.

    [[nodiscard]] bool has_hosts() const {
        return state == State::configuring || state == State::running;
    }
    [[nodiscard]] bool is_ahead_of(const Job& other) const {
        return view.priority != other.view.priority ? view.priority > other.view.priority
                                                    : terms.id < other.terms.id;
    }
};

class Rules;

class ModelSlurm final : public ClusterView {
public:
    ModelSlurm(World& world, const Config& config, ModelCloud& cloud, Rules& rules);

    [[nodiscard]] HostView host(Host at) const override;
    [[nodiscard]] std::string_view comment(Host at) const override;
    [[nodiscard]] std::optional<JobView> job(JobId id) const override;
    [[nodiscard]] JobDetails details(JobId id) const override;
    [[nodiscard]] std::vector<Host> hosts_of(JobId id) const override;
    [[nodiscard]] JobHistory history(JobId id) const override { return jobs_.at(id).history; }
    [[nodiscard]] double hosts_held(JobId, const Slice& slice) const override {
        return static_cast<double>(slice.hosts.size());
    }
    [[nodiscard]] std::string name_of_user(UserId user) const override {
        return fmt::format("user{}", user);
    }

    /// Rebuilds the slice table, as a start or a reconfiguration does.
    void start();
    void save_nodes() { saved_nodes_ = nodes_; }
    void save_jobs() { saved_jobs_ = jobs_; }
    void crash();
    /// Crashes, and will come back with no saved state.
    void lose_state();
    [[nodiscard]] const std::string& lineage() const { return lineage_; }
    [[nodiscard]] bool is_up() const { return table_.has_value(); }

    /// Hears from hosts, ends jobs and schedules others.
    void advance();
    /// What the controller thread does with a call from sliced.
    SlurmView answer(const std::vector<Command>& commands);

    /// Takes the sets, the request, the limits and the length from `job`.
    void submit(Job job);
    /// Its user cancels it or kills its srun, or Slurm preempts it.
    void disturb_some_job();
    /// An admin comments on some node, sets it down, or powers it up or down.
    void act_as_admin();
    /// Lifts every down state, pause and hold.
    void undo_admins_acts();
    void pause_some_set();

    /// As `sslice resume` does.
    void resume_ordering();
    /// By host: whether it is held for another job, or is a spare's.
    [[nodiscard]] std::vector<bool> kept_from(const Job& job, const NodeSet& set) const;

    [[nodiscard]] Time usage_saved_at() const { return usage_.saved_at(); }
    [[nodiscard]] const SliceTable& table() const { return *table_; }
    [[nodiscard]] const std::map<JobId, Job>& jobs() const { return jobs_; }
    [[nodiscard]] const Node& node(const NodeSet& set, HostIndex host) const;

private:
    [[nodiscard]] HostView look_at(const NodeSet& set, HostIndex index) const {
        return host({&set, index});
    }
    [[nodiscard]] std::size_t index_of(const NodeSet& set, HostIndex host) const;
    Node& edit(const NodeSet& set, HostIndex host) { return nodes_[index_of(set, host)]; }
    void hear_from(const NodeSet& set, HostIndex host);
    void pass_on_notice(Node& node);
    void run(Job& job);
    void set_down(const NodeSet& set, HostIndex host, std::string reason);
    void stop(Job& job, JobView::State state);
    void fail_node_of(Job& job);
    void requeue(Job& job);
    void finish_requeue(Job& job);
    void leave_absent_hosts(const Job& job);
    void vacate(const NodeSet& set, HostIndex host, bool by_epilog = false);
    void handle(const Event& event);
    void apply(const Effects& effects);
    void apply(const effect::OnHost& effect);
    void apply(const effect::OnJob& effect);
    void launch(Job& job);
    void begin(Job& job, const NodeSet& set, std::vector<HostIndex> hosts);
    void tick();
    void schedule();
    void offer_growth();
    /// By host: whether the job may not have it, for what it would cost.
    void withhold_costly_hosts(const Job& job, const NodeSet& set, std::vector<bool>& kept) const;
    void schedule_sharing_job(Job& job);
    void schedule_slice_job(Job& job);
    void begin_slice_job(Job& job, const Placement& chosen);
    void occupy(Job& job, std::vector<HostIndex> hosts);

    World& world_;
    const Config& config_;
    ModelCloud& cloud_;
    Rules& rules_;
    std::optional<SliceTable> table_;
    ModelUsage usage_;
    /// The model tries pending jobs at every step, so this only times their delays.
    SchedTrigger trigger_{[] {}};
    std::vector<Node> nodes_, saved_nodes_;
    std::map<JobId, Job> jobs_, saved_jobs_;
    std::vector<Job*> occupants_; ///< By node.
    std::set<std::string> paused_;
    std::string lineage_ = "first";
    Time last_pass_; ///< Of the scheduler.
    std::uint32_t serials_ = 0;
};

} // namespace slices::sim
