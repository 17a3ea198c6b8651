// Compares a slices.conf with the cluster as it runs, or as slurmctld last saved it. That takes
// root or SlurmUser on a controller's host; anywhere else there is nothing to compare with.
#pragma once

#include "base/syntax.hpp"
#include "config/config.hpp"

namespace slices {

struct LiveCluster {
    std::string cluster;
    const Document& slurm_conf;
    std::filesystem::path file; ///< Of `slurm_conf`.

    /// Refuses if `config` would end a job: one that runs on a host that goes or changes, or one
    /// that waits for a partition that goes.
    [[nodiscard]] Result<> check_jobs(const Config& config) const;
    /// Refuses while slurmctld says that there are slices, which nothing would then delete.
    [[nodiscard]] Result<> check_no_slices() const;
    /// What the admin must still do to put `config` in force, and which login VMs it no longer
    /// names.
    [[nodiscard]] std::vector<std::string> advice(const Config& config) const;
};

} // namespace slices
