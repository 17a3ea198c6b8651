#include "slurm_lines.hpp"

#include "base/text.hpp"
#include "config/values.hpp"
#include "installation.hpp"

#include <algorithm>
#include <set>

namespace slices {
namespace {

/// Slurm drains a node that has less memory than it was promised. The kernel keeps 1.6% for its
/// table of pages, and firmware, bounce buffers and a crash kernel take some more.
std::uint32_t usable_memory_mib(const MachineType& machine) {
    return machine.memory_mib - machine.memory_mib / 32 - 512;
}

std::string_view gres_name(const NodeSet& set) {
    return set.family != nullptr ? "tpu" : "gpu";
}

/// The last two are spelt as in Cluster Director, so that a --constraint carries over.
std::string features(const NodeSet& set) {
    std::string list = fmt::format("{},{}", our_feature, accelerator_name(set));
    if (set.family == nullptr) {
        return list;
    }
    return set.mode == NodeSet::Mode::fixed
               ? fmt::format("{},{}_{}", list, set.family->name, set.topology->shape.text())
               : list + ",tpu_dynamic";
}

} // namespace

std::vector<Wanted> cluster_settings(const Config& config,
                                     const std::filesystem::path& program_dir) {
    const bool has_gpus = std::ranges::any_of(config.node_sets, &NodeSet::gpu);
    std::vector<Wanted> settings{
        // Chooses whole slices, and leaves the accounting to the stock cons_tres.
        {"SelectType", "select/cons_tres_slices"},
        // Jobs on part of a host get cores and memory of their own.
        {"SelectTypeParameters", "CR_Core_Memory", Need::nothing},
        // Shows which hosts form a slice.
        {"TopologyPlugin", "topology/slices"},
        // Turns --layout into nodes, chips and partitions.
        {"JobSubmitPlugins", "slices", Need::listed},
        // Makes chips something that jobs ask for and are given.
        {"GresTypes", has_gpus ? "tpu,gpu" : "tpu", Need::listed},
        // The prolog then hears of a job's slices from the controller, not from the user's srun.
        {"PrologFlags", "Alloc", Need::listed},
        // Both only wake sliced.
        {"ResumeProgram", program_dir / "slices-resume", Need::any_value},
        {"SuspendProgram", program_dir / "slices-suspend", Need::any_value},
        // Our partitions turn power saving on. The site's other nodes are to be left running.
        {"SuspendTime", "INFINITE", Need::nothing},
        // srun and salloc give up on their hosts after five times this, whatever the partition
        // says.
        {"ResumeTimeout", "13000", Need::nothing},
        // Cloud nodes do not know each other's addresses, so none can pass a message on.
        {"TreeWidth", "65533", Need::nothing},
        // Ends an salloc or srun that has died with its login node, and so frees its slice.
        {"InactiveLimit", "120", Need::nothing},
    };
    if (installation::slurm_version < "23.02") {
        // Without it, powered-down cloud nodes are hidden, even from root.
        settings.push_back({"PrivateData", "cloud", Need::listed});
    }
    if (installation::slurm_version < "23.11") {
        // A node's address changes with each new VM. Later releases expect that, and log an error
        // if told.
        settings.push_back({"SlurmctldParameters", "cloud_reg_addrs", Need::listed});
        settings.push_back({"CommunicationParameters", "NoAddrCache", Need::listed});
    }
    return settings;
}

std::vector<Wanted> settings_to_write(const Config& config,
                                      const std::filesystem::path& program_dir) {
    auto settings = cluster_settings(config, program_dir);
    for (const Wanted& more : {
             // A new VM fetches Slurm's files from the controller.
             Wanted{"SlurmctldParameters", "enable_configless", Need::listed},
             // It knows a job's user without a directory service.
             Wanted{"LaunchParameters", "enable_nss_slurm", Need::listed},
         }) {
        if (const auto same = std::ranges::find(settings, more.key, &Wanted::key);
            same != settings.end()) {
            same->value += ',' + more.value;
        } else {
            settings.push_back(more);
        }
    }
    return settings;
}

Wanted accounting_setting(const Config& config) {
    std::set<std::string> resources{"gres/tpu"};
    for (const NodeSet& set : config.node_sets) {
        if (set.chips_per_host > 0) {
            resources.insert(fmt::format("gres/{}", gres_name(set)));
            resources.insert(fmt::format("gres/{}:{}", gres_name(set), accelerator_name(set)));
        }
    }
    return {"AccountingStorageTRES", join({resources.begin(), resources.end()}, ","), Need::listed};
}

std::string node_list(std::string_view cluster, const NodeSet& set) {
    return fmt::format("{}-{}-[0-{}]", cluster, set.name, set.hosts - 1);
}

std::vector<Wanted> node_settings(const NodeSet& set) {
    const MachineType& machine = *set.machine;
    const auto cores = machine.vcpus / machine.threads_per_core;
    std::vector<Wanted> settings{
        {"State", "CLOUD"},
        // Said outright, or a NodeName=DEFAULT line of the site's could say otherwise.
        {"CPUs", std::to_string(machine.vcpus), Need::same_if_set},
        // Slurm binds tasks and chips by socket, so each NUMA node is one.
        {"Sockets", std::to_string(machine.numa_nodes)},
        {"CoresPerSocket", std::to_string(cores / machine.numa_nodes)},
        {"ThreadsPerCore", std::to_string(machine.threads_per_core)},
        {"RealMemory", std::to_string(usable_memory_mib(machine)), Need::at_most},
    };
    if (set.chips_per_host > 0) {
        settings.push_back(
            {"Gres",
             fmt::format("{}:{}:{}", gres_name(set), accelerator_name(set), set.chips_per_host),
             Need::listed});
    }
    settings.push_back({"Features", features(set), Need::listed});
    return settings;
}

std::vector<Wanted> partition_settings(const NodeSet& set) {
    std::vector<Wanted> settings{
        // Slurm's idle timer works node by node and would split a slice. INFINITE everywhere would
        // turn power saving off.
        {"SuspendTime", std::to_string(idle_timer_out_of_reach), Need::at_least},
        // Near the most that Slurm can hold. sliced keeps the real deadlines, and ends each wait.
        {"ResumeTimeout", "65000", Need::at_least},
        {"SuspendTimeout", "65000", Need::at_least},
        // Or else a job on part of a host would take all of its memory.
        {"DefMemPerCPU", std::to_string(usable_memory_mib(*set.machine) / set.machine->vcpus),
         Need::nothing},
    };
    for (const auto& [key, value] : set.partition) {
        const bool is_time = key == "MaxTime" || key == "DefaultTime";
        settings.push_back({key, value, is_time ? Need::same_time : Need::same});
    }
    return settings;
}

std::vector<Wanted> gres_settings(const NodeSet& set) {
    return {
        {"Name", std::string(gres_name(set))},
        {"Type", std::string(accelerator_name(set))},
        // A TPU's device files can change at each boot, so gres/tpu finds them itself. Still,
        // slurmctld hands out particular chips of a cloud node only if its line names some file.
        set.family != nullptr
            ? Wanted{"File", "/sys/bus/pci/devices"}
            : Wanted{"File", fmt::format("/dev/nvidia[0-{}]", set.chips_per_host - 1)},
    };
}

std::string_view accelerator_name(const NodeSet& set) {
    if (set.family != nullptr) {
        return set.family->name;
    }
    return set.gpu != nullptr ? set.gpu->name : "cpu";
}

std::vector<std::string> missing_items(const Wanted& wanted, std::string_view present) {
    const auto items = split(present, ',');
    std::vector<std::string> missing;
    for (const auto item : split(wanted.value, ',')) {
        if (std::ranges::none_of(items, [&](auto other) { return same_value(item, other); })) {
            missing.emplace_back(item);
        }
    }
    return missing;
}

bool same_value(std::string_view one, std::string_view other) {
    const auto plain = [](std::string_view value) {
        for (const std::string_view type : {"select/", "topology/", "job_submit/"}) {
            if (value.starts_with(type)) {
                value.remove_prefix(type.size());
            }
        }
        return is_infinite(value) ? "infinite" : lower(value);
    };
    return plain(one) == plain(other);
}

} // namespace slices
