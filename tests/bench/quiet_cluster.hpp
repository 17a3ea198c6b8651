#pragma once

#include "state/events.hpp"
#include "state/report.hpp"

#include <map>
#include <stdexcept>

namespace slices {

/// A Slurm with one node set, in which nothing goes wrong. It keeps what the slice table writes.
class QuietCluster : public ClusterView {
public:
    explicit QuietCluster(std::uint32_t hosts) : power(hosts), comments_(hosts) {}

    [[nodiscard]] HostView host(Host at) const override { return {.power = power[at.index]}; }
    [[nodiscard]] std::string_view comment(Host at) const override { return comments_[at.index]; }
    [[nodiscard]] std::optional<JobView> job(JobId) const override { return std::nullopt; }
    [[nodiscard]] JobDetails details(JobId) const override { return {}; }
    [[nodiscard]] std::vector<Host> hosts_of(JobId) const override { return {}; }
    [[nodiscard]] JobHistory history(JobId) const override { return {}; }
    [[nodiscard]] double hosts_held(JobId, const Slice& slice) const override {
        return static_cast<double>(slice.hosts.size());
    }
    [[nodiscard]] std::string name_of_user(UserId user) const override {
        return fmt::format("user{}", user);
    }

    void handle(SliceTable& table, const Event& event, Time now) {
        for (const Effect& effect : run_transition(table, event, *this, now)) {
            if (const auto* on_host = std::get_if<effect::OnHost>(&effect)) {
                apply(on_host->host.index, on_host->action);
            } else if (const auto* on_job = std::get_if<effect::OnJob>(&effect)) {
                if (const auto* publish = std::get_if<effect::PublishTopology>(&on_job->action)) {
                    (topologies[on_job->job] = publish->topology.text()).shrink_to_fit();
                } else if (std::holds_alternative<effect::Launch>(on_job->action)) {
                    launch(on_job->job);
                    handle(table, event::JobLaunched{on_job->job}, now);
                } else {
                    change_job(on_job->action);
                }
            } else if (const auto* eviction = std::get_if<effect::Evict>(&effect)) {
                evict(*eviction);
            }
        }
    }

    std::vector<Power> power;
    std::map<JobId, std::string> topologies;

private:
    virtual void launch(JobId) {}
    virtual void change_job(const effect::OnJob::Action&) {}
    virtual void evict(const effect::Evict& eviction) {
        throw std::logic_error(fmt::format("a job was evicted: {}", eviction.cause));
    }

    void apply(HostIndex index, const effect::OnHost::Action& action) {
        std::visit(Overloaded{[&](const effect::AwaitBoot&) { power[index] = Power::starting; },
                              [&](const effect::AwaitDeletion&) { power[index] = Power::stopping; },
                              [&](const effect::SwitchOff&) { power[index] = Power::off; },
                              [&](const effect::WriteRecord& write) {
                                  (comments_[index] = with_record(comments_[index], write.record))
                                      .shrink_to_fit();
                              },
                              [](const auto&) {}},
                   action);
    }

    std::vector<std::string> comments_;
};

} // namespace slices
