// Asks the process that holds a host's TPU chips how busy they are. This is a module of its own,
// since gRPC takes long to load and most of a job's life needs none.
#pragma once

#include "node/chip_use.hpp"

namespace slices {

/// The port of the first chip. A process that has only other chips serves on a later one.
inline constexpr std::uint16_t tpu_metrics_port = 8431;

/// Leaves `sample` empty unless libtpu answers on this port of localhost.
extern "C" void slices_sample_tpus(std::uint16_t port, ChipSample* sample);

} // namespace slices
