#pragma once

#include "lifecycle/cluster.hpp"

#include "controller/hosts.hpp"

namespace slices {

/// The ledger's hands in slurmctld. Callers hold the write locks on jobs and nodes.
///
/// Nodes go through the same power states as under Slurm's power saving, but are moved by us: its
/// thread looks only every few seconds, works node by node, and erases drains as it goes.
class SlurmCluster final : public Cluster {
public:
    explicit SlurmCluster(const Hosts& hosts) : hosts_(hosts) {}

    [[nodiscard]] HostView look_at(const NodeSet& set, HostIndex host) const override;
    void await_boot(const NodeSet& set, HostIndex host, Time booted_after) override;
    void assume_on(const NodeSet& set, HostIndex host) override;
    void await_deletion(const NodeSet& set, HostIndex host, std::string_view fault) override;
    void switch_off(const NodeSet& set, HostIndex host) override;
    void call_roll(const NodeSet& set, const std::vector<HostIndex>& hosts) override;

    [[nodiscard]] std::string_view comment(const NodeSet& set, HostIndex host) const override;
    void set_comment(const NodeSet& set, HostIndex host, const std::string& comment) override;

    void brief(JobId job, const Briefing& briefing) override;
    void explain(JobId job, std::string_view wait) override;
    bool launch(JobId job) override;
    void evict(const std::vector<JobId>& jobs, const NodeSet& set,
               const std::vector<HostIndex>& hosts, std::string_view cause) override;

    /// For a job that Slurm itself has thrown off a host: tells the job what is wrong there.
    void note_down_host(job_record_t& job) const;

private:
    const Hosts& hosts_;
};

} // namespace slices
