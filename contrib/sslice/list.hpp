// sslice list: the catalog.
#pragma once

#include "base/result.hpp"

#include <optional>
#include <string>

namespace slices {

struct ListOptions {
    std::optional<std::string> family; ///< A TPU family, a GPU model or "cpu".
    bool json = false;
};

Result<> run(const ListOptions& options);

} // namespace slices
