#pragma once

#include "base/syntax.hpp"
#include "config/config.hpp"

namespace slices {

/// Checks that `slurm_conf`, read from `file`, has what `config` needs. The error has one line for
/// each difference. Lines that an admin maintains by hand pass if they have the same effect as
/// ours.
Result<> check_slurm_conf(const Config& config, const Document& slurm_conf,
                          const std::filesystem::path& file);

} // namespace slices
