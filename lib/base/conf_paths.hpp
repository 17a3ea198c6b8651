#pragma once

#include <cstdlib>
#include <filesystem>

namespace slices {

/// $SLURM_CONF, or else /etc/slurm/slurm.conf.
inline std::filesystem::path slurm_conf_path() {
    const char* chosen = std::getenv("SLURM_CONF");
    return chosen != nullptr && *chosen != '\0' ? chosen : "/etc/slurm/slurm.conf";
}

inline std::filesystem::path slices_conf_path() {
    return slurm_conf_path().replace_filename("slices.conf");
}

inline std::filesystem::path slurm_conf_beside(const std::filesystem::path& slices_conf) {
    return slices_conf.parent_path() / "slurm.conf";
}

} // namespace slices
