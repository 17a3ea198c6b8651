// The slices as any user can see them: from the records on Slurm's nodes and jobs.
#pragma once

#include "lifecycle/record.hpp"

#include <string>
#include <vector>

namespace slices {

struct SurveyedSet {
    std::string name;
    std::string accelerator;
    bool is_static = false;
    std::uint32_t hosts = 0;
    std::uint32_t ready_hosts = 0;
};

struct WaitingJob {
    JobId id = 0;
    std::string layout;
    std::string reason;
};

struct Survey {
    std::string cluster;
    std::vector<SurveyedSet> node_sets;
    std::vector<Slice> slices; ///< With their hosts, and those jobs that the user may see.
    std::vector<WaitingJob> waiting;
};

Result<Survey> survey_cluster();

} // namespace slices
