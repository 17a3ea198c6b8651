#include "base/text.hpp"

#include "controller/controller.hpp"
#include "job_submit/request.hpp"

namespace slices {
namespace {

std::vector<std::string> names_in(const char* hostlist) {
    const OwnedHostlist hosts(hostlist != nullptr ? hostlist_create(hostlist) : nullptr);
    if (!hosts) {
        return {};
    }
    hostlist_uniq(hosts.get());
    return take_names(hosts.get());
}

std::optional<NodeRange> node_range(const job_desc_msg_t& request) {
    // Clients fill in a minimum by themselves, but only -N gives a maximum.
    if (request.min_nodes == NO_VAL || request.max_nodes == NO_VAL || request.max_nodes == 0) {
        return std::nullopt;
    }
    return NodeRange{request.min_nodes, request.max_nodes};
}

bool takes(part_record_t& partition, const job_desc_msg_t& request) {
    const bool in_time = request.time_limit == NO_VAL || request.time_min != NO_VAL ||
                         request.time_limit <= partition.max_time;
    const slurmctld_resv_t* reservation =
        request.reservation != nullptr ? find_resv_name(request.reservation) : nullptr;
    const bool in_reach = reservation == nullptr || reservation->node_bitmap == nullptr ||
                          (reservation->flags & RESERVE_FLAG_FLEX) != 0 ||
                          bit_overlap_any(reservation->node_bitmap, partition.node_bitmap) != 0;
    return (partition.state_up & PARTITION_SUBMIT) != 0 && in_time && in_reach &&
           slurm::may_use(partition, request.user_id);
}

std::vector<Partition> own_partitions(const Site& site, const job_desc_msg_t& request) {
    std::vector<std::string> names;
    names.reserve(site.config->node_sets.size());
    for (const NodeSet& set : site.config->node_sets) {
        names.push_back(set.name);
    }
    return partitions_named(site, join(names, ","), request);
}

/// Only the set that has all the nodes that a job names can serve it.
void narrow_to_required_nodes(const Site& site, Submission& submission) {
    for (std::string& name : submission.required_nodes) {
        const node_record_t* node = find_node_record2(name.data());
        if (node == nullptr) {
            continue; // Slurm has the words for this.
        }
        const NodeSet* only = site.hosts.host_at(static_cast<int>(node->index)).set;
        for (Partition& partition : submission.partitions) {
            std::erase_if(partition.sets, [&](const NodeSet* set) { return set != only; });
        }
    }
}

} // namespace

std::vector<std::string> gres_in(const char* tres) {
    std::vector<std::string> all;
    for (const auto item : split(text_of(tres), ',')) {
        // Releases differ in which of these they write, and read them all.
        if (item.starts_with("gres:") || item.starts_with("gres/")) {
            std::ranges::replace(all.emplace_back(item.substr(5)), '=', ':');
        }
    }
    std::erase(all, "none");
    return all;
}

std::vector<Partition> partitions_named(const Site& site, std::string_view names,
                                        const job_desc_msg_t& request) {
    std::vector<Partition> partitions;
    for (const auto name : split(names, ',')) {
        Partition& partition = partitions.emplace_back(Partition{.name = std::string(name)});
        if (part_record_t* record = find_part_record(partition.name.data());
            record != nullptr && record->node_bitmap != nullptr) {
            partition.sets = site.sets_among(record->node_bitmap);
            partition.has_other_nodes = bit_super_set(record->node_bitmap, site.hosts.all()) == 0;
            partition.takes_the_job = takes(*record, request);
        }
    }
    return partitions;
}

Submission submission_of(const Site& site, const job_desc_msg_t& request) {
    Submission submission{.gres_per_node = gres_in(request.tres_per_node),
                          .gres_per_job = gres_in(request.tres_per_job),
                          .gres_per_task_or_socket = gres_in(request.tres_per_task),
                          .constraint = std::string(text_of(request.features)),
                          .required_nodes = names_in(request.req_nodes),
                          .survives_lost_nodes = request.kill_on_node_fail == 0,
                          .oversubscribes = request.shared == JOB_SHARED_OK,
                          .names_partitions = !text_of(request.partition).empty()};
    for (auto& gres : gres_in(request.tres_per_socket)) {
        submission.gres_per_task_or_socket.push_back(std::move(gres));
    }
    submission.nodes = node_range(request);
    if (request.num_tasks != NO_VAL) {
        submission.tasks = request.num_tasks;
    }
    if (request.ntasks_per_node != NO_VAL16 && request.ntasks_per_node != 0) {
        submission.tasks_per_node = request.ntasks_per_node;
    }
    if (request.time_limit != NO_VAL && request.time_limit != INFINITE) {
        submission.time_limit = std::chrono::minutes(request.time_limit);
    }
    submission.partitions = submission.names_partitions
                                ? partitions_named(site, request.partition, request)
                                : own_partitions(site, request);
    narrow_to_required_nodes(site, submission);
    return submission;
}

void size_job(job_desc_msg_t& request, const Admission& admission) {
    request.min_nodes = request.max_nodes = admission.nodes;
    slurm::drop_node_counts(request);
    assign(request.partition, join(admission.partitions, ","));
    std::vector<std::string> tres;
    tres.reserve(admission.gres_per_node.size());
    for (const std::string& gres : admission.gres_per_node) {
        tres.push_back(std::string(slurm::gres_prefix).append(gres));
    }
    assign(request.tres_per_node, join(tres, ","));
}

tl::unexpected<Error> no_site(std::string_view layout) {
    return fail(ErrorKind::transient,
                "layout {}: no slice can be had until an admin mends this:\n{}", layout,
                Controller::get().problem());
}

} // namespace slices
