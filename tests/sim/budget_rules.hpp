// The invariants of a budget, checked against what the modelled cloud bills and not our meter:
//
// - No job with a time limit is launched if what has been billed leaves no room for it.
// - One notice period after the bill has passed the limit, nothing more is billed.
// - A job has cost no more than its max-cost and one notice period.
//
// Time in which a daemon or the cloud is away counts towards neither the bill nor the period.
#pragma once

#include "model_slurm.hpp"

namespace slices::sim {

class BudgetRules {
public:
    BudgetRules(const World& world, const Config& config, const ModelCloud& cloud,
                const ModelSlurm& slurm)
        : world_(world), config_(config), cloud_(cloud), slurm_(slurm) {}

    void check();
    void note_disturbance() { undisturbed_since_ = checked_ = world_.now(); }
    /// What the controller had not saved is lost to it.
    void slurm_crashed(Time saved_at);

private:
    /// In hosts, each of which costs 1 a second.
    [[nodiscard]] double billed_now() const;
    void check_job(const Job& job, double seconds);

    const World& world_;
    const Config& config_;
    const ModelCloud& cloud_;
    const ModelSlurm& slurm_;
    std::map<Time, double> bill_{{Time(), 0}}; ///< As it stood at each check.
    std::optional<Time> passed_at_;
    std::map<std::uint64_t, double> cost_of_run_;
    Time checked_ = world_.now();
    Time undisturbed_since_;
};

} // namespace slices::sim
