#pragma once

#include "base/result.hpp"

namespace slices {

struct StatusOptions {
    bool json = false;
};

Result<> run(const StatusOptions& options);

} // namespace slices
