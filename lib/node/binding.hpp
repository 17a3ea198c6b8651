// Binds a task's CPUs and memory to the NUMA nodes of its chips.
#pragma once

#include "node/host_setup.hpp"

namespace slices {

/// The CPUs that Slurm lets a task run on. Both lists ascend.
struct AllowedCpus {
    std::vector<std::uint32_t> task_cpus;
    std::vector<std::uint32_t> step_cpus; ///< Those of all the step's tasks on this host.
};

/// The binding that the job's numa= option asks for a task with these chips, limited to the CPUs
/// that Slurm allows. Empty if the task's binding should not change.
Binding binding_for(const HostSetup& setup, const std::vector<std::uint32_t>& chips,
                    const AllowedCpus& allowed);

/// The same for one of `tasks` on a host without TPUs. Unless numa= names a node, its memory is
/// left to follow its CPUs, and it is not bound where it would have less than its share of the
/// step's CPUs.
Binding binding_for_gpus(const HostSetup& setup, std::vector<std::uint32_t> gpus,
                         const AllowedCpus& allowed, std::uint32_t tasks);

/// Fails if the layout names a NUMA node that this host lacks. For a GPU host, that cannot be
/// checked at submission.
Result<> check_numa_node(const HostSetup& setup);

/// The CPUs in any of the masks that Slurm writes as "0x0F,0xF0".
std::vector<std::uint32_t> cpus_in_masks(std::string_view masks);

// These two act on the calling thread. They use system calls rather than hwloc, whose topology
// would take too long to load in every task.

Binding current_binding();
Result<> bind_to(const Binding& binding);

} // namespace slices
