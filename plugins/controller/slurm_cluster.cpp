#include "common/names.hpp"

#include <array>

#include "controller/jobs.hpp"
#include "controller/slurm_cluster.hpp"

namespace slices {
namespace {

constexpr uint32_t power_flags = NODE_STATE_POWERED_DOWN | NODE_STATE_POWERING_DOWN |
                                 NODE_STATE_POWERING_UP | NODE_STATE_POWER_UP |
                                 NODE_STATE_NO_RESPOND;

constexpr std::string_view our_reason = "slices: ";

bool has(const node_record_t& node, uint32_t flags) {
    return (node.node_state & flags) != 0;
}

bool is_down(const node_record_t& node) {
    return (node.node_state & NODE_STATE_BASE) == NODE_STATE_DOWN;
}

/// Whether the node is down or drained because of the VM that was behind it, and not by an admin's
/// wish. Slurm keeps nothing but the words to tell by, and compares them itself.
bool blames_its_vm(const node_record_t& node) {
    constexpr std::array<std::string_view, 13> reasons{our_reason,
                                                       "gres/tpu: ",
                                                       "Not responding",
                                                       "ResumeTimeout reached",
                                                       "Node unexpectedly rebooted",
                                                       "POWER_DOWN_ASAP",
                                                       "Reboot ASAP",
                                                       "Kill task failed",
                                                       "Prolog error",
                                                       "Epilog error",
                                                       "Job env setup error",
                                                       "Duplicate jobid",
                                                       "batch job complete failure"};
    return (has(node, NODE_STATE_INVALID_REG) && node.reason_uid == slurm_conf.slurm_user_id) ||
           (has(node, NODE_STATE_REBOOT_ISSUED) && !has(node, NODE_STATE_DRAIN)) ||
           std::ranges::any_of(reasons, [&](std::string_view reason) {
               return text_of(node.reason).starts_with(reason);
           });
}

void set_power(node_record_t& node, uint32_t flags) {
    node.node_state = (node.node_state & ~power_flags) | flags;
    slurm::index_power_state(node);
}

void offer_if_in_service(node_record_t& node) {
    if (!is_down(node) && !has(node, NODE_STATE_DRAIN | NODE_STATE_FAIL)) {
        bit_set(up_node_bitmap, node.index);
        bit_set(avail_node_bitmap, node.index);
    }
}

/// Lifts what was held against a VM that is going, and requests that its going fulfils.
void forgive(node_record_t& node) {
    const bool blameless = blames_its_vm(node);
    if (blameless) {
        node.node_state &= ~NODE_STATE_DRAIN;
    }
    if (is_down(node) && (blameless || has(node, NODE_STATE_REBOOT_ISSUED))) {
        node.node_state = NODE_STATE_IDLE | (node.node_state & NODE_STATE_FLAGS);
    }
    // Slurm's power saving lifts a drain but leaves its reason. Ours stays while the VM does.
    if (!is_down(node) && !has(node, NODE_STATE_DRAIN | NODE_STATE_FAIL) && blames_its_vm(node) &&
        !text_of(node.reason).starts_with(our_reason)) {
        assign(node.reason, "");
    }
    node.node_state &= ~(NODE_STATE_POWER_DOWN | NODE_STATE_INVALID_REG |
                         NODE_STATE_REBOOT_REQUESTED | NODE_STATE_REBOOT_ISSUED);
    node.next_state = NO_VAL;
    bit_clear(rs_node_bitmap, node.index);
}

job_record_t* running_job(JobId id) {
    job_record_t* job = find_job_record(id);
    return job != nullptr && (IS_JOB_RUNNING(job) || IS_JOB_SUSPENDED(job)) ? job : nullptr;
}

std::string first_host_of(const std::optional<Briefing>& briefing) {
    if (!briefing || briefing->slices.empty()) {
        return {};
    }
    const Slice& first = briefing->slices.front();
    return host_name(briefing->cluster, first.node_set, first.hosts.front());
}

/// Components start in order, and a prolog may run before the later ones have hosts. So this takes
/// nothing but their layouts.
Ensemble ensemble_of(const job_record_t& job, const Briefing& briefing) {
    const job_record_t* leader = job.het_job_id != 0 ? find_job_record(job.het_job_id) : nullptr;
    const auto own = demand_of(job);
    Ensemble ensemble;
    if (leader == nullptr || leader->het_job_list == nullptr || !own) {
        return ensemble;
    }
    auto* cursor = list_iterator_create(leader->het_job_list);
    while (auto* component = static_cast<job_record_t*>(list_next(cursor))) {
        const auto demand = demand_of(*component);
        if (!demand || demand->type != own->type) {
            continue;
        }
        if (ensemble.slices == 0) {
            const Variables its(component->spank_job_env, component->spank_job_env_size);
            ensemble.first_host = first_host_of(
                component == &job ? briefing : Briefing::parse(its.get(briefing_variable)));
        }
        if (component == &job) {
            ensemble.before = ensemble.slices;
        }
        ensemble.slices += demand->slices;
    }
    list_iterator_destroy(cursor);
    // More than the hardware can join are separate programs that happen to start together.
    return check_multislice(own->type, ensemble.slices) ? ensemble : Ensemble();
}

void tell_of_loss(job_record_t& job, std::string cause) {
    JobRecord record = record_of(job);
    record.lost = cause;
    set_record(job, record);
    // For a batch job Slurm would send this to its first host, which may be the lost one.
    if (job.batch_flag == 0) {
        srun_user_message(&job, cause.data());
    }
}

} // namespace

HostView SlurmCluster::look_at(const NodeSet& set, HostIndex host) const {
    const node_record_t& node = hosts_.node(set, host);
    HostView view{.power = Power::on,
                  .busy = node.run_job_cnt + node.sus_job_cnt + node.comp_job_cnt > 0,
                  .clearing = has(node, NODE_STATE_COMPLETING),
                  .barred = is_down(node) && !blames_its_vm(node)};
    if (has(node, NODE_STATE_POWERING_DOWN) || (has(node, NODE_STATE_POWER_DOWN) && !view.busy)) {
        view.power = Power::stopping;
    } else if (has(node, NODE_STATE_POWERING_UP) ||
               (has(node, NODE_STATE_POWER_UP) && has(node, NODE_STATE_POWERED_DOWN))) {
        view.power = Power::starting;
    } else if (has(node, NODE_STATE_POWERED_DOWN)) {
        view.power = Power::off;
    }
    if (is_down(node) || has(node, NODE_STATE_INVALID_REG)) {
        view.fault = node.reason != nullptr ? node.reason : "no reason given";
    }
    return view;
}

void SlurmCluster::await_boot(const NodeSet& set, HostIndex host, Time booted_after) {
    node_record_t& node = hosts_.node(set, host);
    // This call also erases the reason, which a drained node must keep.
    if (has(node, NODE_STATE_POWERED_DOWN) && !has(node, NODE_STATE_DRAIN | NODE_STATE_FAIL)) {
        clusteracct_storage_g_node_up(acct_db_conn, &node, time(nullptr));
    }
    set_power(node, NODE_STATE_POWERING_UP | NODE_STATE_NO_RESPOND);
    // Slurm ignores a node that is powering up until it reports a boot after the request.
    node.boot_req_time = std::chrono::floor<Seconds>(booted_after).time_since_epoch().count();
    node.boot_time = 0;
    node.power_save_req_time = 0;
    slurm::forget_vm(node);
}

void SlurmCluster::assume_on(const NodeSet& set, HostIndex host) {
    node_record_t& node = hosts_.node(set, host);
    set_power(node, 0);
    node.boot_req_time = node.power_save_req_time = 0;
    // Or the VM's boot, which Slurm has forgotten, would count as an unexpected one.
    node.last_response = time(nullptr);
    offer_if_in_service(node);
}

void SlurmCluster::await_deletion(const NodeSet& set, HostIndex host, std::string_view fault) {
    node_record_t& node = hosts_.node(set, host);
    forgive(node);
    if ((node.node_state & power_flags) != NODE_STATE_POWERING_DOWN) {
        set_power(node, NODE_STATE_POWERING_DOWN);
        node.power_save_req_time = time(nullptr);
    }
    if (!fault.empty() && node.reason == nullptr) {
        assign(node.reason, std::string(our_reason).append(fault));
        node.reason_time = time(nullptr);
        node.reason_uid = slurm_conf.slurm_user_id;
    }
    // Slurm would withhold it until the VM is gone, and backfill cannot plan with a withheld node:
    // small jobs would overtake a large one during every deletion.
    offer_if_in_service(node);
}

void SlurmCluster::switch_off(const NodeSet& set, HostIndex host) {
    node_record_t& node = hosts_.node(set, host);
    if (has(node, NODE_STATE_COMPLETING)) {
        // Jobs are waiting for an epilog that will never report.
        kill_running_job_by_node_name(node.name);
        node.node_state &= ~NODE_STATE_COMPLETING;
        node.comp_job_cnt = 0;
        bit_clear(cg_node_bitmap, node.index);
    }
    forgive(node);
    set_power(node, NODE_STATE_POWERED_DOWN);
    node.boot_req_time = node.power_save_req_time = node.last_busy = 0;
    slurm::forget_vm(node);
    bit_set(idle_node_bitmap, node.index);
    bit_set(share_node_bitmap, node.index);
    offer_if_in_service(node);
    std::string event = "Powered down";
    clusteracct_storage_g_node_down(acct_db_conn, &node, time(nullptr), event.data(),
                                    slurm_conf.slurm_user_id);
}

void SlurmCluster::call_roll(const NodeSet& set, const std::vector<HostIndex>& hosts) {
    auto* request = static_cast<agent_arg_t*>(xmalloc(sizeof(agent_arg_t)));
    request->msg_type = REQUEST_NODE_REGISTRATION_STATUS;
    request->protocol_version = SLURM_PROTOCOL_VERSION;
    request->hostlist = hostlist_create(nullptr);
    for (const HostIndex host : hosts) {
        slurm::address_by_name(hosts_.node(set, host));
        hostlist_push_host(request->hostlist, hosts_.node(set, host).name);
        ++request->node_count;
    }
    set_agent_arg_r_uid(request, SLURM_AUTH_UID_ANY);
    // The agent ends a ping cycle when it is done with this kind of message.
    ping_begin();
    agent_queue_request(request);
}

std::string_view SlurmCluster::comment(const NodeSet& set, HostIndex host) const {
    return text_of(hosts_.node(set, host).comment);
}

void SlurmCluster::set_comment(const NodeSet& set, HostIndex host, const std::string& comment) {
    node_record_t& node = hosts_.node(set, host);
    assign(node.comment, comment);
    // The story of the last slice has been told once its successor is up.
    if (text_of(node.reason).starts_with(our_reason) && !is_down(node) &&
        !has(node, power_flags | NODE_STATE_DRAIN)) {
        assign(node.reason, "");
    }
    last_node_update = time(nullptr);
}

void SlurmCluster::brief(JobId id, const Briefing& briefing) {
    job_record_t* job = find_job_record(id);
    if (job == nullptr) {
        return;
    }
    JobRecord record = record_of(*job);
    record.slice_ids.clear();
    for (const Slice& slice : briefing.slices) {
        record.slice_ids.push_back(slice.id);
    }
    set_record(*job, record);
    Briefing whole = briefing;
    whole.ensemble = ensemble_of(*job, briefing);
    // A longer variable could not be passed to the prolog. Only a job with no layout, on hundreds
    // of slices, comes near that, and it can do without.
    constexpr std::size_t longest = 120'000;
    const std::string text = whole.text();
    Variables(job->spank_job_env, job->spank_job_env_size)
        .set(briefing_variable, text.size() <= longest ? text : std::string_view());
    // This reaches salloc's shell, which runs where no prolog does.
    Variables(job->details->env_sup, job->details->env_cnt).set(layout_variable, briefing.layout);
}

void SlurmCluster::explain(JobId id, std::string_view wait) {
    if (job_record_t* job = running_job(id); job != nullptr && IS_JOB_CONFIGURING(job)) {
        set_wait(*job, std::string(wait), true);
    }
}

bool SlurmCluster::launch(JobId id) {
    job_record_t* job = running_job(id);
    if (job == nullptr) {
        return true;
    }
    if (IS_JOB_CONFIGURING(job)) {
        if (job->details->prolog_running != 0 || !test_job_nodes_ready(job)) {
            return false;
        }
        // What Slurm's own timer would do, up to 30 seconds from now.
        job_config_fini(job);
        if (job->batch_flag != 0) {
            launch_job(job);
        }
        schedule_job_save();
    }
    set_wait(*job, "", false);
    return true;
}

void SlurmCluster::evict(const std::vector<JobId>& jobs, const NodeSet& set,
                         const std::vector<HostIndex>& hosts, std::string_view cause) {
    for (const JobId id : jobs) {
        if (job_record_t* job = running_job(id)) {
            tell_of_loss(*job, std::string(cause));
            // Slurm names only one host to srun, which would wait for ever to hear from the rest.
            for (std::size_t i = 0; job->batch_flag == 0 && i < hosts.size(); ++i) {
                if (const node_record_t& node = hosts_.node(set, hosts[i]);
                    bit_test(job->node_bitmap, node.index) != 0) {
                    srun_node_fail(job, node.name);
                }
            }
        }
    }
    for (const JobId id : jobs) {
        for (const HostIndex host : hosts) {
            const node_record_t& node = hosts_.node(set, host);
            if (const job_record_t* job = running_job(id);
                job != nullptr && bit_test(job->node_bitmap, node.index) != 0) {
                kill_running_job_by_node_name(node.name);
            }
        }
        if (job_record_t* job = find_job_record(id); job != nullptr && IS_JOB_FINISHED(job)) {
            assign(job->state_desc, cause);
        }
    }
}

void SlurmCluster::note_down_host(job_record_t& job) const {
    for (int index = 0; job.node_bitmap != nullptr && index < node_record_count; ++index) {
        const auto [set, host] =
            bit_test(job.node_bitmap, index) != 0 ? hosts_.host_at(index) : Host();
        if (const auto fault = set != nullptr ? look_at(*set, host).fault : ""; !fault.empty()) {
            tell_of_loss(job,
                         fmt::format("host {} is down: {}", hosts_.node(*set, host).name, fault));
            return;
        }
    }
}

} // namespace slices
