#include "model_slurm.hpp"

#include "rules.hpp"
#include "state/recovery.hpp"
#include "state/report.hpp"

#include <algorithm>

namespace slices::sim {
namespace {

constexpr Seconds slurmd_timeout{30};
constexpr Seconds min_job_age{30};
constexpr Seconds longest_between_passes{4};

} // namespace

ModelSlurm::ModelSlurm(World& world, const Config& config, ModelCloud& cloud, Rules& rules)
    : world_(world), config_(config), cloud_(cloud), rules_(rules) {
    for (const NodeSet& set : config.node_sets) {
        for (HostIndex host = 0; host < set.hosts; ++host) {
            nodes_.push_back({.name = host_name(cluster_name, set.name, host)});
        }
    }
    save_nodes();
}

std::size_t ModelSlurm::index_of(const NodeSet& set, HostIndex host) const {
    std::size_t index = host;
    for (const NodeSet* before = config_.node_sets.data(); before != &set; ++before) {
        index += before->hosts;
    }
    return index;
}

const Node& ModelSlurm::node(const NodeSet& set, HostIndex host) const {
    return nodes_[index_of(set, host)];
}

/// With `State::pending`, or after a node's failure, Slurm requeues the job itself.
void ModelSlurm::stop(Job& job, JobView::State state) {
    rules_.job_stopped(job);
    job.state = Job::State::ended;
    job.view.state = state;
    job.ends = world_.now();
    if (table_) {
        handle(event::JobEnded{job.terms.id});
    }
    if (job.view.is_requeueable &&
        (state == JobView::State::pending || state == JobView::State::node_failed)) {
        requeue(job);
    }
    leave_absent_hosts(job);
}

void ModelSlurm::fail_node_of(Job& job) {
    stop(job, JobView::State::node_failed);
}

void ModelSlurm::requeue(Job& job) {
    job.state = Job::State::pending;
    job.view.is_being_requeued = job.view.is_preempted = false;
    job.view.submitted = job.view.aged_from = world_.now();
    ++job.counters.restarts;
}

/// Slurm's batch_requeue_fini.
void ModelSlurm::finish_requeue(Job& job) {
    if (job.state == Job::State::pending && job.hosts.empty()) {
        job.view.has_last_allocation = false;
        job.view.begins = world_.now() + Seconds(120);
    }
}

/// Slurm waits for an epilog only from hosts that it believes to be there.
void ModelSlurm::leave_absent_hosts(const Job& job) {
    for (const HostIndex host : std::vector(job.hosts)) {
        if (const Node& at = node(*job.set, host);
            !at.fault.empty() || at.power == Power::off || at.power == Power::starting) {
            vacate(*job.set, host);
        }
    }
}

void ModelSlurm::vacate(const NodeSet& set, HostIndex host, bool by_epilog) {
    Job& job = *std::exchange(occupants_[index_of(set, host)], nullptr);
    std::erase(job.hosts, host);
    if (job.hosts.empty() && job.view.is_being_requeued) {
        requeue(job);
    }
    if (by_epilog) {
        rules_.tasks_ended(job.terms.id, node(set, host).name);
        finish_requeue(job);
    }
}

void ModelSlurm::occupy(Job& job, std::vector<HostIndex> hosts) {
    job.hosts = std::move(hosts);
    for (const HostIndex host : job.hosts) {
        Job*& occupant = occupants_[index_of(*job.set, host)];
        require(occupant == nullptr, "job {} was given the busy host {}", job.terms.id,
                node(*job.set, host).name);
        occupant = &job;
    }
}

void ModelSlurm::set_down(const NodeSet& set, HostIndex host, std::string reason) {
    world_.tell("{} is down: {}", node(set, host).name, reason);
    edit(set, host).fault = std::move(reason);
    if (const HostView seen = look_at(set, host); seen.completing) {
        vacate(set, host);
    } else if (seen.busy) {
        Job& job = *occupants_[index_of(set, host)];
        job.wasted_starts += job.state == Job::State::configuring ? 1 : 0;
        fail_node_of(job);
    }
}

void ModelSlurm::start() {
    SavedState saved{.paused = paused_};
    if (table_) {
        saved.allocations = std::move(*table_).take_allocations();
        table_.reset();
    }
    occupants_.assign(nodes_.size(), nullptr);
    event::ControllerStarted started;
    for (auto& [id, job] : jobs_) {
        job.saw_restart = true;
        job.view.is_expedited = false;
        occupy(job, job.hosts);
        const auto is_down = [&, &set = *job.set](HostIndex host) {
            return !node(set, host).fault.empty();
        };
        if (job.has_hosts() && std::ranges::any_of(job.hosts, is_down)) {
            // Slurm ends or requeues it before any plugin is asked.
            started.were_running.push_back(id);
            job.wasted_starts += job.state == Job::State::configuring ? 1 : 0;
            fail_node_of(job);
        }
        if (job.has_hosts()) {
            saved.jobs.push_back({job.terms, job.state == Job::State::running,
                                  JobTopology::parse(job.job_topology), hosts_of(id)});
            continue;
        }
        leave_absent_hosts(job);
        if (job.state == Job::State::pending && job.record.is_queued) {
            saved.queued.push_back({job.terms, job.record.slice_ids});
        }
        if ((job.state == Job::State::pending || job.view.is_being_requeued) &&
            (!job.hosts.empty() || job.view.has_last_allocation || job.record.has_old_tasks)) {
            started.requeuing.push_back(id);
        } else if (this->job(id)->has_failed()) {
            saved.failed.push_back(
                {id, job.record.slice_ids, job.hosts.empty() ? job.ends : world_.now()});
        }
    }
    for (Node& node : nodes_) {
        node.last_heard = world_.now();
    }
    table_.emplace(config_, std::string(cluster_name), world_.new_seed());
    apply(recover(*table_, std::move(saved), *this, world_.now()));
    handle(started);
}

void ModelSlurm::crash() {
    table_.reset();
    usage_.crash();
    nodes_ = saved_nodes_;
    jobs_ = saved_jobs_;
    rules_.slurm_crashed(jobs_);
}

void ModelSlurm::lose_state() {
    for (const Pool& pool : table_->pools()) {
        for (const Slice& slice : pool.slices) {
            if (slice.state == Slice::State::ready && rules_.is_sound(group_id_of(slice))) {
                cloud_.forgotten.insert(group_id_of(slice));
            }
        }
    }
    for (Node& node : saved_nodes_) {
        node = {.name = node.name};
    }
    saved_jobs_.clear();
    lineage_ = std::to_string(++serials_);
    crash();
}

/// What slices-watch does.
void ModelSlurm::pass_on_notice(Node& node) {
    if (const auto record = HostRecord::find_in(node.comment);
        record && record->slice.state == Slice::State::ready && !Notice::find_in(node.comment)) {
        node.comment = Notice{record->slice.id, "it has [notice]"}.added_to(node.comment);
    }
}

void ModelSlurm::hear_from(const NodeSet& set, HostIndex host) {
    Node& node = edit(set, host);
    Vm* vm = cloud_.some_vm(node.name);
    const bool is_watched = node.power == Power::on && node.fault.empty();
    if (vm != nullptr && vm->failure == Vm::Failure::told_to_slurm && world_.one_in(3)) {
        node.boot_failure = "mounts: no [server]";
        vm->failure = Vm::Failure::untold;
    }
    if (vm == nullptr || !vm->answers) {
        if (is_watched && world_.now() - node.last_heard > slurmd_timeout) {
            set_down(set, host, "Not responding");
        }
        return;
    }
    node.last_heard = world_.now();
    if (vm->has_notice) {
        pass_on_notice(node);
    }
    if (is_watched && node.vm != 0 && node.vm != vm->serial) {
        set_down(set, host, "Node unexpectedly rebooted");
    }
    if (look_at(set, host).completing && world_.one_in(2)) {
        vacate(set, host, true);
    }
    // A registration may be slow, and may be lost.
    if (world_.one_in(2) && std::exchange(vm->will_register, false) && !world_.one_in(10) &&
        node.power != Power::stopping &&
        (node.power != Power::starting || vm->booted >= node.booted_after)) {
        node.power = Power::on;
        node.vm = vm->serial;
    }
}

void ModelSlurm::run(Job& job) {
    const auto is_dead = [&](HostIndex host) {
        return !cloud_.vms.contains(node(*job.set, host).name);
    };
    if (job.client_died) {
        return;
    }
    if (job.ignores_warnings) {
        handle(event::JobStalled{job.terms.id, Seconds(1)});
    } else if (world_.now() >= job.ends) {
        world_.tell("job {} ends", job.terms.id);
        // A warned job is requeued even if its work is whole, unless it runs `sslice done`.
        const bool is_interrupted = job.record.warned || job.view.is_preempted;
        job.work_is_whole = job.ends == job.work_ends && (!is_interrupted || world_.one_in(2));
        job.record.done = job.work_is_whole && is_interrupted;
        stop(job, JobView::State::completed);
    } else if (world_.one_in(3) && std::ranges::any_of(job.hosts, is_dead)) {
        world_.tell("job {} misses a peer and fails", job.terms.id);
        job.may_give_up = !job.record.warned;
        stop(job, JobView::State::failed);
    }
}

void ModelSlurm::advance() {
    for (const NodeSet& set : config_.node_sets) {
        for (HostIndex host = 0; host < set.hosts; ++host) {
            hear_from(set, host);
        }
    }
    std::erase_if(jobs_, [&](const auto& entry) {
        const Job& job = entry.second;
        const bool is_purged = job.state == Job::State::ended && job.hosts.empty() &&
                               world_.now() - job.ends > min_job_age;
        if (is_purged) {
            Rules::job_purged(job);
        }
        return is_purged;
    });
    event::Audit audit;
    for (auto& [id, job] : jobs_) {
        if (job.state == Job::State::running) {
            run(job);
        } else if (job.state == Job::State::pending && job.launch_failed) {
            audit.failed_launches.push_back(id);
        }
    }
    if (world_.one_in(2) || world_.now() - last_pass_ > longest_between_passes) {
        last_pass_ = world_.now();
        schedule();
    }
    handle(audit);
    if (!config_.budgets.empty()) {
        handle(usage_.look(*table_, *this, world_.now()));
    }
    offer_growth();
    Rules::check_notices(*this);
    tick();
}

void ModelSlurm::begin(Job& job, const NodeSet& set, std::vector<HostIndex> hosts) {
    require(!std::exchange(job.view.has_last_allocation, true),
            "job {} started with what its last run was given", job.terms.id);
    require(!paused_.contains(set.name), "job {} started in a paused set", job.terms.id);
    job.got_hosts = world_.now();
    job.set = &set;
    job.last_hosts = hosts;
    occupy(job, std::move(hosts));
    job.state = Job::State::configuring;
    job.may_give_up = job.ignores_warnings = job.saw_restart = job.gave_hosts_back = false;
}

/// The controller thread ticks again at once if a tick has ended a job.
void ModelSlurm::tick() {
    if (!table_->stranded.empty()) {
        handle(event::Tick{});
    }
    handle(event::Tick{});
}

SlurmView ModelSlurm::answer(const std::vector<Command>& commands) {
    for (const Command& command : commands) {
        handle(command);
    }
    tick();
    SlurmView view = report_of(*table_, *this);
    view.lineage = lineage_;
    return view;
}

void ModelSlurm::submit(Job job) {
    const JobId id = ++serials_;
    job.terms.id = job.terms.gang = id;
    job.view.priority = job.terms.priority = 1 + world_.below(3);
    job.terms.user = world_.one_in(4) ? 1 : 0;
    job.set = job.sets.front();
    JobView& view = (jobs_[id] = std::move(job)).view;
    view.aged_from = world_.now();
    view.is_batch = !world_.one_in(6);
    view.is_requeueable = view.is_batch && !world_.one_in(5);
    view.ends = world_.now() + std::chrono::days(365);
    view.client_heard = view.is_batch ? std::nullopt : std::optional(world_.now());
    world_.tell("job {} is submitted with priority {}: {} {}", id, view.priority,
                view.is_batch ? "sbatch" : "srun", jobs_.at(id).terms.layout);
}

void ModelSlurm::disturb_some_job() {
    if (jobs_.empty()) {
        return;
    }
    Job& job = world_.one_of(jobs_).second;
    const bool is_running = job.state == Job::State::running;
    if (is_running && !job.view.is_batch) {
        world_.tell("the srun of job {} is killed", job.terms.id);
        job.client_died = true;
    } else if (is_running && world_.one_in(4)) {
        world_.tell("job {} hangs", job.terms.id);
        job.ends = job.work_ends = Time::max();
        job.ignores_warnings = true;
    } else if (is_running && world_.one_in(2)) {
        world_.tell("job {} is preempted", job.terms.id);
        job.view.is_preempted = job.view.preemption_requeues = true;
    } else if (job.state != Job::State::ended) {
        world_.tell("job {} is cancelled", job.terms.id);
        job.may_give_up = true;
        if (job.has_hosts()) {
            stop(job, JobView::State::stopped);
            require(!job.view.is_being_requeued && job.state == Job::State::ended,
                    "the cancelled job {} is requeued", job.terms.id);
        }
        job.state = Job::State::ended;
        job.view.state = JobView::State::stopped;
    }
}

void ModelSlurm::act_as_admin() {
    const NodeSet& set = world_.one_of(config_.node_sets);
    const HostIndex host = world_.below(set.hosts);
    Node& node = edit(set, host);
    if (world_.one_in(2)) {
        world_.tell("an admin overwrites the comment of {}", node.name);
        node.comment = node.admins_text = fmt::format("ticket [{}]", ++serials_);
    } else if (world_.one_in(2)) {
        node.barred = true;
        set_down(set, host, "by an admin");
    } else if (!look_at(set, host).busy) {
        world_.tell("an admin changes the power state of {}", node.name);
        node.power = node.power == Power::off ? Power::starting : Power::stopping;
        if (const Slice* slice = table_->pool_of(set).slice_on[host]) {
            rules_.excuse_loss_of(slice->id);
        }
    }
}

void ModelSlurm::pause_some_set() {
    const std::string& name = world_.one_of(config_.node_sets).name;
    world_.tell("an admin pauses {}", name);
    paused_.insert(name);
    handle(event::SetsPaused{paused_});
}

void ModelSlurm::resume_ordering() {
    for (const NodeSet& set : config_.node_sets) {
        handle(Command{.kind = Command::Kind::resume, .node_set = set.name});
    }
}

void ModelSlurm::undo_admins_acts() {
    paused_.clear();
    if (table_) {
        handle(event::SetsPaused{paused_});
    }
    for (auto& [id, job] : jobs_) {
        job.held = job.launch_failed = false;
    }
    for (Node& node : nodes_) {
        if (std::exchange(node.barred, false)) {
            world_.tell("an admin resumes {}", node.name);
            node.fault.clear();
        }
    }
}

} // namespace slices::sim
