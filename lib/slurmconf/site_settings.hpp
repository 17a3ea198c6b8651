// Tells the site's own slurm.conf settings from ours. Slurm logs an error for a key that is set
// twice. So `sslice config --merge` sets aside each line of the site's that one of ours replaces:
// it turns the line into a marked comment, from which the site's value can still be read.
#pragma once

#include "base/syntax.hpp"

#include <set>

namespace slices {

inline constexpr std::string_view our_slurm_file = "slurm-slices.conf";
inline constexpr std::string_view set_aside_mark = "#slurm-slices# ";

/// Whether this is the file that we write for slurm.conf to include.
bool is_our_file(const std::filesystem::path& file);

/// slurm.conf and what it includes, except our file.
std::vector<std::filesystem::path> site_files(const std::filesystem::path& slurm_conf,
                                              const Document& document);

/// The cluster-wide settings that the site itself made: those set aside, then those in force.
std::vector<Setting> site_settings(const std::filesystem::path& slurm_conf,
                                   const Document& document);

/// The nodes that slurm.conf marks as ours. It needs no slices.conf, so it works if that is broken.
std::set<std::string> our_node_names(const Document& slurm_conf);

/// Empty if the file cannot be read.
std::string read_slurm_file(const std::filesystem::path& file);

} // namespace slices
