// Warnings about a slurm.conf that agrees with slices.conf, but would probably not work as the
// admin expects. They are not errors, because a site may get the same effect by other means.
#pragma once

#include "base/syntax.hpp"
#include "config/config.hpp"

namespace slices {

/// The warnings about `slurm_conf`, read from `file`, and the files beside it.
std::vector<std::string> lint_slurm_conf(const Config& config, const Document& slurm_conf,
                                         const std::filesystem::path& file);

} // namespace slices
