// Slurm complains of a key that is set twice. So where our line takes over from one of the site's,
// `sslice config --merge` turns that into a marked comment, which still says what the site wants.
#pragma once

#include "config/syntax.hpp"

namespace slices {

inline constexpr std::string_view our_slurm_file = "slurm-slices.conf";
inline constexpr std::string_view set_aside_mark = "#slurm-slices# ";

/// Whether this is the file that we write for slurm.conf to include.
bool is_our_file(const std::filesystem::path& file);

/// slurm.conf and what it includes, but for our file.
std::vector<std::filesystem::path> sites_files(const std::filesystem::path& slurm_conf,
                                               const Document& document);

/// The cluster-wide settings that the site itself made: those set aside, then those in force.
std::vector<Setting> sites_settings(const std::filesystem::path& slurm_conf,
                                    const Document& document);

/// Empty if the file cannot be read.
std::string text_of_slurm_file(const std::filesystem::path& file);

} // namespace slices
