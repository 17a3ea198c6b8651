// A slice table beside a Slurm whose nodes and jobs a test sets by hand.
#pragma once

#include "state/events.hpp"
#include "state/recovery.hpp"

namespace unit {

/// Its sets are d (dynamic, 4 hosts), s (static, 2 hosts, not shared between users) and g (GPUs).
/// Slices of d and s have two hosts.
class FakeSlurm : public slices::ClusterView {
public:
    struct Job {
        slices::JobView view;
        slices::JobDetails details;
        std::vector<slices::Host> hosts;
        std::optional<slices::JobTopology> topology;
        slices::JobHistory history;
        double share = 1; ///< Of each of its slices.
    };

    explicit FakeSlurm(std::string_view keys_of_d = "Hosts=4", std::string_view more_lines = "");

    [[nodiscard]] slices::HostView host(slices::Host at) const override;
    [[nodiscard]] std::string_view comment(slices::Host at) const override;
    [[nodiscard]] std::optional<slices::JobView> job(slices::JobId id) const override;
    [[nodiscard]] slices::JobDetails details(slices::JobId id) const override;
    [[nodiscard]] std::vector<slices::Host> hosts_of(slices::JobId id) const override;
    [[nodiscard]] slices::JobHistory history(slices::JobId id) const override {
        return jobs.at(id).history;
    }
    [[nodiscard]] double hosts_held(slices::JobId id, const slices::Slice& slice) const override {
        return jobs.at(id).share * static_cast<double>(slice.hosts.size());
    }
    [[nodiscard]] std::string name_of_user(slices::UserId user) const override {
        return fmt::format("user{}", user);
    }

    /// Lists the effects, as in "AwaitBoot[0,1] Hold(7)": hosts in brackets, a job in parentheses.
    /// Of the effects it applies only those that write records. Histories are not listed.
    std::string handle(const slices::Event& event);
    /// A command for the slice on a host of d, at its current attempt.
    [[nodiscard]] slices::Command command(slices::Command::Kind kind,
                                          slices::HostIndex at = 0) const;
    /// Gives a requeueable batch job new slices on these hosts of d.
    std::string place(slices::JobId id, const std::vector<slices::HostIndex>& hosts,
                      slices::JobId gang = 0);
    /// Takes the slice on a host of d forward to this state.
    void advance(slices::Slice::State state, slices::HostIndex at = 0);
    void launch(slices::JobId id);
    /// A job on hosts 0 and 1 of d that has been launched.
    Job& run(slices::JobId id);
    std::string end(slices::JobId id, slices::JobView::State state);
    /// Rebuilds the table from `comments` and `jobs`.
    std::string restart(slices::SavedState saved = {});

    [[nodiscard]] const slices::Slice& slice(slices::HostIndex at = 0) const;

    const slices::Config config;
    const slices::NodeSet& d = config.node_sets[0];
    std::optional<slices::SliceTable> table;
    slices::Time now{slices::Seconds(1'800'000'000)};
    std::map<slices::HostIndex, slices::HostView> views; ///< Of d's hosts. Others are off.
    std::map<std::string, std::string> comments;         ///< By node.
    std::map<slices::JobId, Job> jobs;
    slices::JobTerms terms; ///< Of the jobs that are placed, but for their ids.

private:
    std::string apply(const slices::Effects& effects);
};

} // namespace unit
