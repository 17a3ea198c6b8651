// sslice explain: what a --layout request means, without asking a cluster.
#pragma once

#include "base/result.hpp"

#include <cstdint>
#include <optional>
#include <string>

namespace slices {

struct ExplainOptions {
    std::string layout;
    std::optional<std::uint32_t> nodes;
    std::optional<std::string> time;
    bool json = false;
};

Result<> run(const ExplainOptions& options);

} // namespace slices
