#pragma once

#include "base/result.hpp"

#include <filesystem>
#include <string>

namespace slices {

/// The whole of a regular file of at most `max_bytes`. It never waits on a FIFO or reads a device,
/// since slurmctld calls it. A missing file is `ErrorKind::not_found`.
Result<std::string> read_text_file(const std::filesystem::path& file, std::size_t max_bytes);

enum class Readers { owner, all };

/// A reader sees the old text or the new, and so does whoever comes after a power cut. A link is
/// followed. An old file's owner and mode are kept, and a new one is for `readers`.
Result<> replace_file(const std::filesystem::path& file, std::string_view text,
                      Readers readers = Readers::all);

} // namespace slices
