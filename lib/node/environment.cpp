#include "node/environment.hpp"

#include "base/text.hpp"
#include "node/tpu_metrics.hpp"

#include <algorithm>

namespace slices {
namespace {

using Bounds = std::array<std::uint32_t, 3>;

constexpr std::uint32_t chip_port = 8476;
constexpr std::uint32_t chiplet_port = 8471;
constexpr std::uint32_t megascale_port = 8080;

/// A step that has part of a TPU host uses this plus its first chip's index as its JAX coordinator
/// port.
constexpr std::uint32_t shared_host_jax_port = 8490;

/// JAX picks one of these ports by the job's id, which keeps jobs on one host apart.
constexpr std::uint32_t first_jax_port = 61440;
constexpr std::uint32_t jax_ports = 4096;

std::string text_of(const Bounds& bounds) {
    return fmt::format("{},{},{}", bounds[0], bounds[1], bounds[2]);
}

Bounds operator/(const Bounds& whole, const Bounds& part) {
    return {whole[0] / part[0], whole[1] / part[1], whole[2] / part[2]};
}

/// The shape that these chips of a host form. Empty unless it is a block that libtpu can use.
std::optional<Bounds> bounds_of(const std::vector<std::uint32_t>& chips, const MachineType& host) {
    const auto count = static_cast<std::uint32_t>(chips.size());
    if (host.chips % count != 0 || chips.front() % count != 0 ||
        chips.back() - chips.front() + 1 != count) {
        return std::nullopt;
    }
    if (count == host.chips) {
        return host.shape.axes;
    }
    return count <= 2 ? Bounds{1, count, 1} : Bounds{2, count / 2, 1};
}

/// Whether a chip is two devices, each with its own PCI function. libtpu then counts processes as
/// workers, instead of hosts.
bool has_chiplets(const TaskPlacement& placement) {
    return placement.type.family->pci_functions_per_chip > 1;
}

/// The VM's metadata overrides the catalog, since Google may twist or reroute a slice without being
/// asked.
void describe_wiring(Environment& variables, const TaskPlacement& placement) {
    const auto wraps = placement.type.wraps();
    const IciWiring& reported = placement.wiring;
    variables["TPU_TOPOLOGY_WRAP"] = reported.wrap.empty()
                                         ? fmt::format("{},{},{}", wraps[0], wraps[1], wraps[2])
                                         : reported.wrap;
    variables["TPU_TOPOLOGY_ALT"] =
        reported.twisted.empty() ? fmt::format("{}", placement.type.twisted) : reported.twisted;
    if (!reported.ici_resiliency.empty() || placement.type.ici_resiliency().value_or(false)) {
        variables["ENABLE_ICI_RESILIENCY"] =
            reported.ici_resiliency.empty() ? "true" : reported.ici_resiliency;
    }
}

/// One for each device, since PyTorch/XLA runs a process on each.
std::string metrics_ports(const TaskPlacement& placement) {
    std::vector<std::uint32_t> ports;
    for (std::uint32_t device = 0; device < placement.type.family->pci_functions_per_chip;
         ++device) {
        for (const std::uint32_t chip : placement.ranked_chips) {
            ports.push_back(tpu_metrics_port + device * placement.type.machine->chips + chip);
        }
    }
    return join_numbers(ports);
}

void describe_slice(Environment& variables, const TaskPlacement& placement,
                    const std::optional<Bounds>& host) {
    const SliceSpec& type = placement.type;
    variables["TPU_SKIP_MDS_QUERY"] = "true";
    variables["TPU_WORKER_HOSTNAMES"] = join(placement.hosts, ",");
    variables["TPU_WORKER_ID"] = std::to_string(
        has_chiplets(placement) ? placement.worker * placement.tasks_per_host + placement.local_rank
                                : placement.worker);
    variables["TPU_NAME"] = placement.name;
    variables["TPU_RUNTIME_METRICS_PORTS"] = metrics_ports(placement);
    variables["TPU_HOST_BOUNDS"] = text_of(type.shape.axes / type.host_shape().axes);
    if (host) {
        const Shape shape = placement.hosts.size() > 1 ? type.shape : Shape{*host, type.shape.rank};
        variables["TPU_ACCELERATOR_TYPE"] = size_name(*type.family, shape.chips());
        variables["TPU_TOPOLOGY"] = shape.text();
        variables["TPU_CHIPS_PER_HOST_BOUNDS"] = text_of(*host);
    }
}

void list_processes(Environment& variables, const TaskPlacement& placement) {
    // Counting from the first chip keeps jobs that share a host off each other's ports.
    const std::uint32_t first_port =
        (has_chiplets(placement) ? chiplet_port : chip_port) + placement.host_chips.front();
    std::vector<std::string> ports;
    ports.reserve(placement.tasks_per_host);
    for (std::uint32_t local_rank = 0; local_rank < placement.tasks_per_host; ++local_rank) {
        ports.push_back(fmt::format(":{},", first_port + local_rank));
    }
    std::string addresses;
    addresses.reserve(placement.hosts.size() * ports.size() * (placement.hosts.back().size() + 8));
    for (const std::string& host : placement.hosts) {
        for (const std::string& port : ports) {
            addresses.append(host).append(port);
        }
    }
    addresses.pop_back();
    variables["TPU_PROCESS_ADDRESSES"] = std::move(addresses);
    variables["TPU_PROCESS_PORT"] = std::to_string(first_port + placement.local_rank);
}

void divide_host(Environment& variables, const TaskPlacement& placement,
                 const std::optional<Bounds>& host) {
    variables["TPU_VISIBLE_CHIPS"] = join_numbers(placement.visible_chips);
    variables["ALLOW_MULTIPLE_LIBTPU_LOAD"] = "1";
    variables["CLOUD_TPU_TASK_ID"] =
        std::to_string(placement.worker * placement.tasks_per_host + placement.local_rank);
    if (const auto own = bounds_of(placement.chips, *placement.type.machine)) {
        variables["TPU_CHIPS_PER_PROCESS_BOUNDS"] = text_of(*own);
        if (host) {
            variables["TPU_PROCESS_BOUNDS"] =
                text_of((placement.hosts.size() > 1 ? placement.type.shape.axes : *host) / *own);
        }
    }
}

void join_slices(Environment& variables, const TaskPlacement& placement,
                 const Multislice& multislice) {
    variables["MEGASCALE_NUM_SLICES"] = std::to_string(multislice.slices);
    variables["MEGASCALE_SLICE_ID"] = std::to_string(multislice.id);
    variables["MEGASCALE_COORDINATOR_ADDRESS"] =
        fmt::format("{}:{}", multislice.coordinator, megascale_port);
    if (placement.tasks_per_host > 1) {
        variables["MEGASCALE_PORT"] = std::to_string(megascale_port + placement.local_rank);
    }
}

} // namespace

Environment parse_environment(const char* const* entries) {
    Environment variables;
    for (; entries != nullptr && *entries != nullptr; ++entries) {
        const std::string_view entry = *entries;
        if (const auto equals = entry.find('='); equals != std::string_view::npos) {
            variables.emplace(entry.substr(0, equals), entry.substr(equals + 1));
        }
    }
    return variables;
}

std::string value_in(const Environment& variables, std::string_view name) {
    const auto found = variables.find(name);
    return found != variables.end() ? found->second : "";
}

Result<Environment> tpu_environment(const TaskPlacement& placement) {
    const auto host = bounds_of(placement.host_chips, *placement.type.machine);
    Environment variables;
    describe_slice(variables, placement, host);
    describe_wiring(variables, placement);
    // These stay unset for a task that has a whole host, because PyTorch/XLA sets them for its
    // child processes.
    if (placement.chips.size() < placement.type.machine->chips) {
        list_processes(variables, placement);
        divide_host(variables, placement, host);
    }
    if (placement.multislice) {
        join_slices(variables, placement, *placement.multislice);
    }
    for (const auto& [name, value] : variables) {
        if (name.size() + value.size() + 2 > longest_variable) {
            return refuse("{} would take {} bytes for {} on {}, and Linux allows {}; use fewer "
                          "tasks a host, or ask the admin for a node set with a shorter name",
                          name, value.size(),
                          counted(placement.hosts.size() * placement.tasks_per_host, "task"),
                          counted(placement.hosts.size(), "host"), longest_variable);
        }
    }
    return variables;
}

Environment chipless_environment() {
    return {{"JAX_PLATFORMS", "cpu"},
            {"PJRT_DEVICE", "CPU"},
            {"TPU_SKIP_MDS_QUERY", "true"},
            {"TPU_VISIBLE_CHIPS", ""}};
}

std::uint32_t default_jax_port(const Environment& variables) {
    const auto number = [&](std::string_view name) {
        return parse_number(value_in(variables, name));
    };
    // The components of a heterogeneous job have ids of their own.
    const auto job = number("SLURM_HET_JOB_ID").value_or(number("SLURM_JOB_ID").value_or(0));
    return first_jax_port + job % jax_ports;
}

std::optional<std::uint32_t> jax_port_by_chip(const HostSetup& setup, const TaskInfo& task) {
    const bool has_part =
        !task.step_chips.empty() && task.step_chips.size() < setup.chip_bindings.size();
    return has_part && (task.runs_alone || task.tasks_on.size() == 1)
               ? std::optional(shared_host_jax_port + task.step_chips.front())
               : std::nullopt;
}

std::uint32_t jax_port_by_step(std::uint32_t default_port, std::uint32_t step) {
    // An odd stride reaches every port, and a long one keeps clear of jobs with nearby ids.
    constexpr std::uint32_t stride = 1583;
    return first_jax_port + (default_port - first_jax_port + step * stride) % jax_ports;
}

Environment network_environment(const HostSetup& setup, const TaskInfo& task) {
    Environment variables;
    if (std::string own = setup.address_for(setup.name); !own.empty()) {
        variables[address_variable] = std::move(own);
    }
    if (task.tasks_on.empty() || (task.runs_alone && task.tasks_on.size() > 1)) {
        return variables;
    }
    const std::string& leader = task.leading_host.empty() ? task.first_host : task.leading_host;
    std::string coordinator = setup.address_for(leader);
    if (const HetMultislice& het = setup.job.het; coordinator.empty() && leader == het.first_host) {
        coordinator = het.first_address;
    }
    if (coordinator.empty() && leader != task.first_host) {
        coordinator = leader;
    }
    if (!coordinator.empty()) {
        variables["JAX_COORDINATOR_ADDRESS"] = fmt::format("{}:{}", coordinator, task.jax_port);
    }
    return variables;
}

} // namespace slices
