// The variables that libtpu, JAX and PyTorch/XLA read. libtpu is closed source: these are what
// Google's own launchers set. slices-environment(7) lists them.
#pragma once

#include "host/seat.hpp"

namespace slices {

using Environment = std::map<std::string, std::string, std::less<>>;

/// From a list of NAME=VALUE that ends in null.
Environment parse_environment(const char* const* entries);

/// Empty if it is not set.
std::string value_in(const Environment& variables, std::string_view name);

/// Linux refuses to start a program that has a longer NAME=VALUE, its final zero included.
inline constexpr std::size_t longest_variable = 128 * std::size_t{1024};

/// Refused if a list of peers would be longer than that.
Result<Environment> tpu_environment(const Seat& seat);

/// Holds the host's own address, where its node's name does not resolve.
inline constexpr const char* address_variable = "SLICES_ADDRESS";

/// The port that JAX would choose for its coordinator, given a step's variables.
std::uint32_t jax_port_for(const Environment& variables);

/// For any task: what it needs where Slurm's list of nodes would mislead it.
Environment network_environment(const HostBriefing& briefing, const Task& task);

/// JAX takes one GPU a task, the one numbered as the task is, unless it is told which. The counts
/// are those of the devices that CUDA shows to the step, and to this task.
Environment gpu_environment(std::uint32_t step_gpus, std::uint32_t own_gpus, std::uint32_t tasks,
                            std::uint32_t local_id);

} // namespace slices
