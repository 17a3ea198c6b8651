#pragma once

#include <cstdint>
#include <random>

namespace slices {

/// For real runs. Logic takes its seed as an argument, so that a simulation can be replayed.
inline std::uint64_t random_seed() {
    std::random_device device;
    return std::uint64_t{device()} << 32U | device();
}

} // namespace slices
