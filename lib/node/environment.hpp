// The variables that libtpu, JAX and PyTorch/XLA read. libtpu is closed source: these are what
// Google's own launchers set. slices-environment(7) lists them.
#pragma once

#include "node/task_placement.hpp"

namespace slices {

using Environment = std::map<std::string, std::string, std::less<>>;

/// From a list of NAME=VALUE that ends in null.
Environment parse_environment(const char* const* entries);

/// Empty if it is not set.
std::string value_in(const Environment& variables, std::string_view name);

/// Linux refuses to start a program that has a longer NAME=VALUE, its final zero included.
inline constexpr std::size_t longest_variable = 128 * std::size_t{1024};

/// The variables of a task on a TPU slice. Fails if a list of peers would exceed
/// `longest_variable`.
Result<Environment> tpu_environment(const TaskPlacement& placement);

/// For a task with no chips on a TPU host, whose framework would otherwise take them all.
Environment chipless_environment();

/// Holds the host's own address, where its node's name does not resolve.
inline constexpr const char* address_variable = "SLICES_ADDRESS";

/// The port that JAX would choose for its coordinator in a step, given the step's variables. It is
/// the same for all steps of a job, and outside a step it is the same for all jobs.
std::uint32_t default_jax_port(const Environment& variables);

/// A port of its own for a script or step that has part of one TPU host; else empty.
std::optional<std::uint32_t> jax_port_by_chip(const HostSetup& setup, const TaskInfo& task);

/// A port of its own for each of a job's steps. The first keeps the default.
std::uint32_t jax_port_by_step(std::uint32_t default_port, std::uint32_t step);

/// The address variables that a task needs where Slurm's node list would give it a wrong or
/// unresolvable host.
Environment network_environment(const HostSetup& setup, const TaskInfo& task);

} // namespace slices
