#pragma once

#include "lifecycle/ledger.hpp"

#include <memory>

#include "controller/slurm_cluster.hpp"

namespace slices {

/// slices.conf as the controller last read it, and all that hangs on it.
struct Site {
    /// Reads slices.conf, and the slices from Slurm's nodes and jobs.
    static Result<std::unique_ptr<Site>> load();

    Site(std::unique_ptr<const Config> loaded, Hosts found);

    /// The sets that have hosts among `nodes`, in file order.
    [[nodiscard]] std::vector<const NodeSet*> sets_among(bitstr_t* nodes) const;

    const std::unique_ptr<const Config> config;
    const Hosts hosts;
    SlurmCluster cluster;
    Ledger ledger;
};

} // namespace slices
