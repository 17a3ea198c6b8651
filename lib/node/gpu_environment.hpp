// The variables of a task with GPUs, for JAX, PyTorch and NCCL. slices-environment(7) lists them.
#pragma once

#include "node/environment.hpp"

namespace slices {

/// Where slices-boot leaves what Google's script for the VM's network sets: NAME=VALUE on each
/// line.
inline constexpr const char* nccl_settings_file = "/run/slurm-slices-boot/nccl";

/// A task's share of the GPUs that CUDA shows it, by their places there. The counts are of those
/// shown to the step and to this task. Empty if they cannot be divided evenly.
std::vector<std::uint32_t> share_of_gpus(std::uint32_t step_gpus, std::uint32_t own_gpus,
                                         std::uint32_t tasks, std::uint32_t local_id);

/// By default JAX gives a task only the GPU whose number is its local id. This gives it its share.
Environment gpu_environment(std::uint32_t step_gpus, std::uint32_t own_gpus, std::uint32_t tasks,
                            std::uint32_t local_id);

/// Where the processes of a step meet, on a port of the step's own, and this host's rank among its
/// hosts. With the user's own address, all steps of the job have one port.
Environment rendezvous_environment(const HostSetup& setup, const TaskInfo& task,
                                   const Environment& present, std::uint32_t step);

/// The catalog's variables for this host's machine type; and those in `settings`, the text of
/// `nccl_settings_file`, unless the user has chosen another network.
Environment nccl_environment(const HostSetup& setup, std::string_view settings,
                             const Environment& present);

/// The LD_LIBRARY_PATH with which NCCL finds the plugin that those settings name. Empty if the
/// present one will do.
std::string nccl_library_path(const HostSetup& setup, const Environment& present);

} // namespace slices
