// Finds one job in slurmctld, or else through sacct. Both apply PrivateData.
#pragma once

#include "state/job_history.hpp"
#include "state/record.hpp"

namespace slices {

struct FoundJob {
    JobId id = 0;
    std::string full_id; ///< Such as 12_3 or 12+1.
    std::string name;
    std::string user;
    std::string account;
    std::string state; ///< As squeue prints it.
    JobRecord record;
    JobHistory history; ///< Up to now, or to the job's end.
    /// Set if the id that was asked for is that of a whole heterogeneous job.
    std::uint32_t components = 0;
    std::optional<double> cost_of_all;
};

/// `typed` is an id as Slurm's commands take it: 12, 12_3 or 12+1.
Result<FoundJob> find_job(std::string_view typed);

} // namespace slices
