// slices.conf as the controller last read it, and all that depends on it.
#pragma once

#include "state/events.hpp"
#include "state/state_folder.hpp"

#include <memory>

#include "slurm/controller/slurm_cluster.hpp"

namespace slices {

struct ControllerState {
    /// Reads slices.conf, and the slices from Slurm's nodes and jobs. On success it takes over the
    /// allocations of the last state.
    static Result<std::unique_ptr<ControllerState>> load(std::map<JobId, Allocation>& allocations);

    ControllerState(std::unique_ptr<const Config> loaded, Hosts found);

    /// Changes the table, and then applies the effects to Slurm. False if there were none. Callers
    /// hold the write locks on jobs and nodes.
    bool handle(const Event& event, Time now = wall_clock());
    std::map<JobId, Allocation> take_allocations() { return std::move(table_).take_allocations(); }

    /// The sets that have hosts in `among`, in file order.
    [[nodiscard]] std::vector<const NodeSet*> sets_among(bitstr_t* among) const;

    const std::unique_ptr<const Config> config;
    Hosts hosts;
    Nodes nodes{hosts};
    const SlurmCluster cluster{*config, hosts, nodes};
    const SliceTable& table = table_;
    const StateFolder folder;
    std::string lineage;
    JobId last_offered_growth = 0;
    /// Why pending jobs cost too much to start, as of the scheduler's last look at each.
    std::map<JobId, std::string> cost_waits;

private:
    void apply_all(const Effects& effects, Time now);

    SliceTable table_;
};

} // namespace slices
