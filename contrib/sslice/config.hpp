// sslice config: the lines of Slurm's own files that go with a slices.conf.
#pragma once

#include "base/result.hpp"

#include <optional>
#include <string>
#include <vector>

namespace slices {

struct ConfigOptions {
    std::optional<std::string> config;
    std::optional<std::string> cluster;
    std::optional<std::string> output;
    std::vector<std::string> plugin_dirs;
    std::optional<std::string> program_dir;
    bool merge = false;
    bool undo = false;
    bool diff = false;
    bool json = false;
};

Result<> run(const ConfigOptions& options);

} // namespace slices
