// The real meter in the modelled slurmctld, with files that a crash leaves a few seconds behind.
#pragma once

#include "usage/spending.hpp"

namespace slices::sim {

class ModelUsage {
public:
    event::Spent look(const SliceTable& table, const ClusterView& cluster, Time now) {
        meter_.set(shares_of(table, cluster), now);
        if (now - saved_at_ >= Seconds(5)) {
            files_ = meter_.recent();
            meter_.unsaved().clear();
            saved_at_ = now;
        }
        return spending_of(meter_, table.config(), cluster, now);
    }

    void crash() {
        meter_ = {};
        meter_.restore(files_);
        meter_.skip_to(saved_at_);
    }

    [[nodiscard]] Time saved_at() const { return saved_at_; }

private:
    Meter meter_;
    std::map<Day, Usage> files_;
    Time saved_at_;
};

} // namespace slices::sim
