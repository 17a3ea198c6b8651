// Reports a VM's host to Google as faulty, so that it is repaired.
#pragma once

#include "gce/api/project_config.hpp"

namespace slices::gce {

/// Google takes 10 to 12 minutes, and drops the report if the VM is deleted meanwhile.
inline constexpr Seconds longest_fault_report = std::chrono::minutes(20);

struct FaultReport {
    std::string project;
    std::string zone;
    std::string vm;
    std::string behavior; ///< As Google names it: "PERFORMANCE".
    std::string description;
};

/// Blocks until Google has refused the report, or has been working on it for some seconds.
Result<> report_faulty_host(const FaultReport& report, const Endpoints& endpoints);

} // namespace slices::gce
