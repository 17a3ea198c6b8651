// The slice table's view of slurmctld. Callers hold the write locks on jobs and nodes.
#pragma once

#include "slurm/controller/nodes.hpp"

namespace slices {

class SlurmCluster final : public ClusterView {
public:
    SlurmCluster(const Config& config, const Hosts& hosts, const Nodes& nodes)
        : config_(config), hosts_(hosts), nodes_(nodes) {}

    [[nodiscard]] HostView host(Host host) const override { return nodes_.view(host); }
    [[nodiscard]] std::string_view comment(Host host) const override {
        return text_of(hosts_.node(*host.set, host.index).comment);
    }
    [[nodiscard]] std::optional<JobView> job(JobId id) const override;
    [[nodiscard]] JobDetails details(JobId id) const override;
    [[nodiscard]] std::vector<Host> hosts_of(JobId id) const override {
        return hosts_.listed(find_job_record(id)->node_bitmap);
    }
    [[nodiscard]] JobHistory history(JobId id) const override;
    [[nodiscard]] double hosts_held(JobId id, const Slice& slice) const override;
    /// This one may be called on any thread.
    [[nodiscard]] std::string name_of_user(UserId user) const override;

private:
    const Config& config_;
    const Hosts& hosts_;
    const Nodes& nodes_;
};

} // namespace slices
