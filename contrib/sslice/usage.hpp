#pragma once

#include "base/result.hpp"

#include <optional>
#include <string>

namespace slices {

struct UsageOptions {
    std::optional<std::string> since;
    std::optional<std::string> until;
    bool json = false;
    bool own = false;
    bool csv = false;
};

Result<> run(const UsageOptions& options);

} // namespace slices
