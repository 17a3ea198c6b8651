#include "node/gpu_environment.hpp"

#include "base/text.hpp"
#include "node/env_changes.hpp"

#include <algorithm>
#include <numeric>

namespace slices {
namespace {

/// Below the ports that Linux hands out by itself.
constexpr std::uint32_t first_master_port = 24576;
constexpr std::uint32_t master_ports = 4096;

/// Hosts of one sub-block are next to each other, and so are those of one block. The step's first
/// host stays first, so that it is rank 0 by Slurm's count too. Empty if some host is not ours.
std::optional<std::size_t> rank_by_place(const HostSetup& setup, const TaskInfo& task) {
    struct Placed {
        std::string name;
        const Slice* slice;
    };
    std::vector<Placed> hosts;
    for (const Slice& slice : setup.job.slices) {
        if (std::string name = setup.name_of(slice, slice.hosts.front());
            task.tasks_on.contains(name)) {
            hosts.push_back({std::move(name), &slice});
        }
    }
    const auto first = std::ranges::find(hosts, task.first_host, &Placed::name);
    const auto own = std::ranges::find(hosts, setup.name, &Placed::name);
    if (hosts.size() != task.tasks_on.size() || first == hosts.end() || own == hosts.end()) {
        return std::nullopt;
    }
    const auto order = [&](const Placed& host) {
        const std::string_view place = host.slice->place;
        const std::string_view near = first->slice->place;
        return std::tuple(&host != &*first, place != near,
                          place.substr(0, place.rfind('/')) != near.substr(0, near.rfind('/')),
                          place, std::string_view(host.slice->node_set), host.slice->hosts.front());
    };
    return std::ranges::count_if(hosts,
                                 [&](const Placed& other) { return order(other) < order(*own); });
}

void add_variable(Environment& variables, std::string_view entry) {
    if (const auto equals = entry.find('='); equals != entry.npos) {
        variables.emplace(entry.substr(0, equals), entry.substr(equals + 1));
    }
}

} // namespace

std::vector<std::uint32_t> share_of_gpus(std::uint32_t step_gpus, std::uint32_t own_gpus,
                                         std::uint32_t tasks, std::uint32_t local_id) {
    const bool shared = own_gpus == step_gpus;
    if (own_gpus == 0 || tasks == 0 || (shared && step_gpus % tasks != 0)) {
        return {};
    }
    std::vector<std::uint32_t> ids(shared ? step_gpus / tasks : own_gpus);
    std::iota(ids.begin(), ids.end(), shared ? local_id * ids.size() : 0);
    return ids;
}

Environment gpu_environment(std::uint32_t step_gpus, std::uint32_t own_gpus, std::uint32_t tasks,
                            std::uint32_t local_id) {
    const auto ids = share_of_gpus(step_gpus, own_gpus, tasks, local_id);
    return ids.empty() ? Environment() : Environment{{"JAX_LOCAL_DEVICE_IDS", join_numbers(ids)}};
}

Environment rendezvous_environment(const HostSetup& setup, const TaskInfo& task,
                                   const Environment& present, std::uint32_t step) {
    const std::string& leader = task.tasks_on.empty()       ? setup.name
                                : task.leading_host.empty() ? task.first_host
                                                            : task.leading_host;
    const std::string address = setup.address_for(leader);
    step = users_value(present, "MASTER_ADDR").empty() ? step : 0;
    Environment variables{
        {"MASTER_ADDR", address.empty() ? leader : address},
        {"MASTER_PORT",
         std::to_string(first_master_port +
                        jax_port_by_step(default_jax_port(present), step) % master_ports)}};
    if (const auto rank = rank_by_place(setup, task)) {
        variables["SLICES_NODE_RANK"] = std::to_string(*rank);
    }
    return variables;
}

Environment nccl_environment(const HostSetup& setup, std::string_view settings,
                             const Environment& present) {
    Environment variables;
    const Slice* slice = setup.slice();
    if (slice == nullptr) {
        return variables;
    }
    for (const std::string_view entry : slice->type.machine->environment) {
        add_variable(variables, entry);
    }
    Environment network;
    for (const std::string_view line : split(settings, '\n')) {
        add_variable(network, line);
    }
    if (const std::string chosen = users_value(present, "NCCL_NET");
        chosen.empty() || chosen == value_in(network, "NCCL_NET")) {
        variables.merge(network);
    }
    return variables;
}

std::string nccl_library_path(const HostSetup& setup, const Environment& present) {
    const std::string_view folder = setup.slice()->type.machine->nccl_libraries;
    const std::string path = value_in(present, "LD_LIBRARY_PATH");
    if (folder.empty() || std::ranges::count(split(path, ':'), folder) > 0) {
        return {};
    }
    // After the user's own folders, so that their NCCL is the one that is used.
    return fmt::format("{}{}{}", path, path.empty() ? "" : ":", folder);
}

} // namespace slices
