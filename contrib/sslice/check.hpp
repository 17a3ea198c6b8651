// sslice check: whether slices.conf is right, and whether slurm.conf goes with it.
#pragma once

#include "base/result.hpp"

#include <optional>
#include <string>

namespace slices {

struct CheckOptions {
    std::optional<std::string> config;
    bool cloud = false;
    bool json = false;
};

Result<> run(const CheckOptions& options);

} // namespace slices
