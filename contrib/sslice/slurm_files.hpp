// The files that `sslice config` writes, fitted to what a site already has.
#pragma once

#include "config/config.hpp"
#include "config/syntax.hpp"

namespace slices {

inline constexpr std::string_view our_slurm_file = "slurm-slices.conf";

/// Whether this is the file that we write for slurm.conf to include.
bool is_our_file(const std::filesystem::path& file);

struct SlurmSite {
    std::string cluster;
    Document slurm_conf;                            ///< Empty if there is none yet.
    std::vector<std::filesystem::path> plugin_dirs; ///< Ours; at least one.
    std::filesystem::path program_dir;
};

/// The lines of each file, and what the admin should know about them.
struct SlurmFiles {
    std::vector<std::string> slurm_conf;
    std::vector<std::string> gres_conf;
    std::vector<std::string> plugstack_conf;
    std::vector<std::string> notes;
};

SlurmFiles compose_files(const Config& config, const SlurmSite& site);

/// Gives the paths written, and adds to `files.notes` what is left to do by hand. Each file is
/// replaced in one step, and a file of the site's own is never changed.
Result<std::vector<std::string>> write_files(SlurmFiles& files, const std::filesystem::path& dir);

} // namespace slices
