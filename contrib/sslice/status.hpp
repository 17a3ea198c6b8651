#pragma once

#include "base/result.hpp"

#include <cstdint>

namespace slices {

struct StatusOptions {
    bool watch = false;
    std::uint32_t interval_seconds = 5;
    bool json = false;
};

Result<> run(const StatusOptions& options);

} // namespace slices
