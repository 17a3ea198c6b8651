#pragma once

#include "base/result.hpp"

#include <filesystem>
#include <string>

namespace slices {

/// The whole of a regular file of at most `max_bytes`. It never waits on a FIFO or reads a device,
/// since slurmctld calls it. A missing file is `ErrorKind::not_found`.
Result<std::string> read_text_file(const std::filesystem::path& file, std::size_t max_bytes);

} // namespace slices
