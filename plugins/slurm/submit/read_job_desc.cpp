#include "slurm/submit/read_job_desc.hpp"
#include "slurm/controller/controller.hpp"
#include "slurm/controller/jobs.hpp"
#include "slurm/controller/node_kinds.hpp"
#include "slurm/submit/partitions.hpp"

namespace slices {
namespace {

std::optional<NodeRange> node_range(const job_desc_msg_t& job_desc) {
    // Clients fill in a minimum by themselves, but only -N gives a maximum.
    if (job_desc.min_nodes == NO_VAL || job_desc.max_nodes == NO_VAL || job_desc.max_nodes == 0) {
        return std::nullopt;
    }
    return NodeRange{job_desc.min_nodes, job_desc.max_nodes};
}

std::vector<Partition> own_partitions(const ControllerState& state,
                                      const job_desc_msg_t& job_desc) {
    std::vector<std::string> names;
    names.reserve(state.config->node_sets.size());
    for (const NodeSet& set : state.config->node_sets) {
        names.push_back(set.name);
    }
    return partitions_named(state, join(names, ","), job_desc);
}

/// Only the set that has all the nodes that a job names can serve it.
void narrow_to_required_nodes(const ControllerState& state, Submission& submission) {
    for (std::string& name : submission.required_nodes) {
        const node_record_t* node = find_node_record2(name.data());
        if (node == nullptr) {
            continue; // Slurm refuses it with a message of its own.
        }
        const NodeSet* only = state.hosts.host_at(static_cast<int>(node->index)).set;
        for (Partition& partition : submission.partitions) {
            std::erase_if(partition.sets, [&](const NodeSet* set) { return set != only; });
        }
    }
}

/// The site's partitions that a job may be given without naming them, the default one first.
std::string usual_partitions(const ControllerState& state, const job_desc_msg_t& job_desc) {
    const uint32_t special = PART_FLAG_HIDDEN | PART_FLAG_ROOT_ONLY |
                             (job_desc.reservation == nullptr ? PART_FLAG_REQ_RESV : 0);
    std::vector<std::string> names;
    for (const part_record_t* partition : items_of<part_record_t>(part_list)) {
        if (state.config->find_node_set(partition->name) != nullptr) {
            continue;
        }
        if (partition == default_part_loc) {
            names.emplace(names.begin(), partition->name);
        } else if ((partition->flags & special) == 0) {
            names.emplace_back(partition->name);
        }
    }
    return join(names, ",");
}

void describe_nodes(const ControllerState& state, Submission& submission) {
    const Bitmap required = nodes_named(submission.required_nodes);
    for (Partition& partition : submission.partitions) {
        const part_record_t* record = find_part_record(partition.name.data());
        if (record == nullptr || record->node_bitmap == nullptr ||
            bit_super_set(required.get(), record->node_bitmap) == 0) {
            continue;
        }
        bitstr_t* nodes = bit_ffs(required.get()) >= 0 ? required.get() : record->node_bitmap;
        for (auto& [kind, members] : kinds_among(nodes, &state.hosts)) {
            if (kind.set == nullptr || std::ranges::count(partition.sets, kind.set) > 0) {
                kind.cpus = std::min(kind.cpus, record->max_cpus_per_node);
                partition.kinds.push_back(std::move(kind));
            }
        }
    }
}

std::optional<Seconds> time_limit_in(const job_desc_msg_t& job_desc) {
    if (job_desc.time_limit == NO_VAL) {
        return std::nullopt;
    }
    return job_desc.time_limit == INFINITE ? forever : std::chrono::minutes(job_desc.time_limit);
}

std::optional<Seconds> time_min_in(const job_desc_msg_t& job_desc) {
    return job_desc.time_min != NO_VAL && job_desc.time_min != INFINITE && job_desc.time_min != 0
               ? std::optional<Seconds>(std::chrono::minutes(job_desc.time_min))
               : std::nullopt;
}

/// Slurm has two values for a count that was not given.
std::uint32_t count_or_zero(uint16_t count) {
    return count != NO_VAL16 && count != INFINITE16 ? count : 0;
}

NodeNeeds needs_in(const job_desc_msg_t& job_desc) {
    const uint64_t memory = job_desc.pn_min_memory != NO_VAL64 ? job_desc.pn_min_memory : 0;
    const bool is_per_cpu = (memory & MEM_PER_CPU) != 0;
    return {.cpus_per_task = count_or_zero(job_desc.cpus_per_task),
            .cpus_per_node = count_or_zero(job_desc.pn_min_cpus),
            .cpus_per_gpu = gpus_among(gres_in(job_desc.cpus_per_tres)),
            .threads_per_core = count_or_zero(job_desc.threads_per_core),
            .tasks_per_socket = count_or_zero(job_desc.ntasks_per_socket),
            .overcommits = job_desc.overcommit == 1,
            .memory_per_node = is_per_cpu ? 0 : memory,
            .memory_per_cpu = is_per_cpu ? memory & ~MEM_PER_CPU : 0,
            .memory_per_gpu = gpus_among(gres_in(job_desc.mem_per_tres)),
            .tmp_disk = job_desc.pn_min_tmp_disk != NO_VAL ? job_desc.pn_min_tmp_disk : 0};
}

} // namespace

Result<Layout> parse_typed_layout(const ControllerState* state, std::string_view text) {
    auto layout = parse_user_layout(text, state != nullptr ? state->config->layout_keys
                                                           : std::vector<std::string>());
    return layout || state != nullptr || !parse_layout(text) ? layout : refuse_while_broken(text);
}

Submission partitions_and_time(const ControllerState& state, std::string_view partitions,
                               const job_desc_msg_t& job_desc) {
    return {.time_limit = time_limit_in(job_desc),
            .time_min = time_min_in(job_desc),
            .needs = needs_in(job_desc),
            .partitions = partitions_named(state, partitions, job_desc)};
}

Submission submission_of(const ControllerState& state, const job_desc_msg_t& job_desc,
                         const Layout& layout) {
    Submission submission{.gres_per_node = gres_in(job_desc.tres_per_node),
                          .gres_per_job = gres_in(job_desc.tres_per_job),
                          .gres_per_task_or_socket = gres_in(job_desc.tres_per_task),
                          .gpus_per_task = gpus_among(gres_in(job_desc.tres_per_task)),
                          .tasks_per_gpu = count_or_zero(job_desc.ntasks_per_tres),
                          .has_one_task_per_core = job_desc.ntasks_per_core == 1,
                          .needs = needs_in(job_desc),
                          .constraint = std::string(text_of(job_desc.features)),
                          .required_nodes = node_names_in(job_desc.req_nodes),
                          .survives_lost_nodes = job_desc.kill_on_node_fail == 0,
                          .oversubscribes = job_desc.shared == JOB_SHARED_OK,
                          .is_exclusive = job_desc.shared == JOB_SHARED_NONE,
                          .is_array = !text_of(job_desc.array_inx).empty(),
                          .names_partitions = !text_of(job_desc.partition).empty()};
    for (auto& gres : gres_in(job_desc.tres_per_socket)) {
        submission.gres_per_task_or_socket.push_back(std::move(gres));
    }
    submission.nodes = node_range(job_desc);
    // scrontab leaves the offset at 0.
    submission.is_component =
        job_desc.het_job_offset != NO_VAL && (job_desc.bitflags & CRON_JOB) == 0;
    if (job_desc.num_tasks != NO_VAL) {
        submission.tasks = job_desc.num_tasks;
    }
    if (job_desc.ntasks_per_node != NO_VAL16 && job_desc.ntasks_per_node != 0) {
        submission.tasks_per_node = job_desc.ntasks_per_node;
    }
    submission.time_limit = time_limit_in(job_desc);
    submission.time_min = time_min_in(job_desc);
    submission.partitions = submission.names_partitions
                                ? partitions_named(state, job_desc.partition, job_desc)
                                : own_partitions(state, job_desc);
    const bool wants_tpus = std::holds_alternative<TpuLayout>(layout.hardware);
    if (!wants_tpus && !submission.names_partitions) {
        for (Partition& partition :
             partitions_named(state, usual_partitions(state, job_desc), job_desc)) {
            submission.partitions.push_back(std::move(partition));
        }
    }
    job_desc_msg_t as_it_runs = job_desc;
    as_it_runs.shared = wants_tpus ? JOB_SHARED_NONE : job_desc.shared;
    route_layout_job(partition_lookup(state, as_it_runs), submission);
    if (wants_tpus) {
        narrow_to_required_nodes(state, submission);
    }
    if (!wants_tpus || submission.needs != NodeNeeds() || submission.tasks ||
        submission.tasks_per_node) {
        describe_nodes(state, submission);
    }
    return submission;
}

tl::unexpected<Error> refuse_while_broken(std::string_view layout) {
    return fail(ErrorKind::transient,
                "layout {}: no slice can be had until an admin mends this:\n{}", layout,
                Controller::get().problem());
}

} // namespace slices
