#include "base/text.hpp"
#include "slurm/names.hpp"

#include <set>

#include "slurm/controller/controller.hpp"
#include "slurm/controller/launching.hpp"
#include "slurm/workarounds/skipped_prolog.hpp"
#include "slurm/workarounds/stale_job_addresses.hpp"

namespace slices {
namespace {

void name_first_host(HetMultislice& het, const std::optional<JobTopology>& job_topology) {
    if (job_topology && !job_topology->slices.empty()) {
        const Slice& first = job_topology->slices.front();
        het.first_host = host_name(job_topology->cluster, first.node_set, first.hosts.front());
        het.first_address = first.addresses.empty() ? "" : first.addresses.front();
        het.first_worker =
            host_name(job_topology->cluster, first.node_set, job_topology->first_worker(first));
    }
}

std::vector<HostIndex> first_workers_of(const JobTopology& job_topology) {
    std::vector<HostIndex> workers;
    workers.reserve(job_topology.slices.size());
    for (const Slice& slice : job_topology.slices) {
        workers.push_back(slice.first_worker.value_or(slice.hosts.front()));
    }
    return workers;
}

/// Components start in order, and a prolog may run before the later ones have hosts. So this takes
/// nothing but their layouts.
HetMultislice het_multislice_of(job_record_t& job, const JobTopology& job_topology) {
    const auto own = job.het_job_id != 0 ? admitted_request(job) : nullptr;
    HetMultislice het;
    if (!own || !own->preferred().spec.has_tpus()) {
        return het;
    }
    for (job_record_t* component : components_of(job)) {
        const auto request = admitted_request(*component);
        if (!request || request->preferred().spec != own->preferred().spec) {
            continue;
        }
        if (het.slices == 0) {
            name_first_host(het, component == &job ? job_topology : job_topology_of(*component));
        }
        if (component == &job) {
            het.before = het.slices;
        }
        het.slices += request->preferred().least;
        het.components.push_back(component->het_job_offset);
    }
    // More than the hardware can join are separate programs that happen to start together.
    return check_multislice(own->preferred().spec, het.slices) ? het : HetMultislice();
}

/// The shortest that any component asks for, or else the default of the job's node set. That does
/// not apply to a job that could not be restarted.
std::optional<Seconds> stall_of(job_record_t& job, const JobTopology& topology) {
    std::optional<Seconds> stall;
    for (const job_record_t* component : components_of(job)) {
        if (const auto request = admitted_request(*component); request && request->stall_after) {
            stall = std::min(stall.value_or(forever), *request->stall_after);
        }
    }
    const ControllerState* state = Controller::get().state();
    if (!stall && state != nullptr && !topology.layout.empty() && !topology.slices.empty() &&
        job.batch_flag != 0 && job.details->requeue != 0) {
        stall = state->table.set_of(topology.slices.front()).default_stall;
    }
    return stall != forever ? stall : std::nullopt;
}

} // namespace

void publish_topology(job_record_t& job, JobTopology topology) {
    JobRecord record = record_of(job);
    record.slice_ids.clear();
    record.is_queued = record.is_restarting = false;
    std::set<std::string> kinds;
    for (const Slice& slice : topology.slices) {
        record.slice_ids.push_back(slice.id);
        if (slice.state > Slice::State::ordered) {
            kinds.emplace(name_of(slice.capacity));
        }
    }
    record.capacity = join({kinds.begin(), kinds.end()}, ",");
    set_record(job, record);
    if (has_tpu_layout(job) && (topology.slices.size() > 1 || job.het_job_id != 0)) {
        topology.first_workers = first_workers_of(topology);
    }
    topology.het = het_multislice_of(job, topology);
    topology.stall_after = stall_of(job, topology);
    if (const ControllerState* state = Controller::get().state();
        state != nullptr && !topology.slices.empty()) {
        const Seconds idle = state->table.set_of(topology.slices.front()).idle_notice;
        topology.idle_notice = idle != forever ? std::optional(idle) : std::nullopt;
    }
    set_job_topology(job, topology);
    // This reaches salloc's shell, which runs where no prolog does.
    environment_of(job).set(layout_variable, topology.layout);
}

bool launch(job_record_t& job) {
    if (IS_JOB_CONFIGURING((&job))) {
        // The step manager starts with the prolog, on the batch host.
        if (job.details->prolog_running != 0 || !test_job_nodes_ready(&job) ||
            pick_batch_host(&job) != SLURM_SUCCESS) {
            return false;
        }
        // Another component's first host may have become known since the topology was stored.
        if (auto topology = job.het_job_id != 0 ? job_topology_of(job) : std::nullopt) {
            publish_topology(job, std::move(*topology));
        }
        // A slice may have been made again, or Slurm may have taken its addresses too early.
        slurm::renew_addresses(job);
        if (slurm::send_prolog_ahead(job)) {
            return false;
        }
        // This is what Slurm's job_time_limit would do, up to 30 seconds from now.
        job_config_fini(&job);
        if (job.batch_flag != 0) {
            launch_job(&job);
        }
        schedule_job_save();
    }
    set_wait(job, "", false);
    return true;
}

} // namespace slices
