// The names under which a layout travels between our plugins, in variables that Slurm carries.
#pragma once

namespace slices {

/// From the client to job_submit, as the user typed it; empty for none.
inline constexpr const char* request_variable = "SLICES_LAYOUT";

/// From the controller to the job's prolog on each host.
inline constexpr const char* briefing_variable = "SPANK_SLICES_BRIEFING";

/// For the job itself.
inline constexpr const char* layout_variable = "SLURM_JOB_LAYOUT";

} // namespace slices
