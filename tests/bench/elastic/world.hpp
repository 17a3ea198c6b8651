// One endless job on a static set, through the real slice table, fit test and reconciler.
#pragma once

#include "faults.hpp"

namespace elastic {

struct Outcome {
    double work = 0; ///< In slice-days that are in a checkpoint.
    std::uint32_t runs = 0;
};

Outcome run(const Faults& faults, std::uint32_t least, std::uint32_t most);

} // namespace elastic
