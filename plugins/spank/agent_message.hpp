#pragma once

#include <cstdint>
#include <string>

namespace slices {

/// Sends the text to the job's agent on another host, through that host's slurmd.
void tell_agent(std::string host, std::uint32_t job, std::string text);

} // namespace slices
