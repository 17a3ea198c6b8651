// A TPU slice on Compute Engine: one group, whose VMs bear their hosts' names.
#pragma once

#include "gce/groups/group_holding.hpp"

namespace slices::gce {

class GroupSlice final : public GroupHolding {
public:
    using GroupHolding::GroupHolding;

private:
    struct Loss {
        Time at;
        Error cause;
    };

    Task<Result<>> fill(std::vector<Quota>& quotas) override;
    void assess() override;
    Task<> inspect(Self self);
    Task<> find_cause(Self self, Group group);
    void show_loss();

    Group listed_;
    std::optional<Loss> lost_; ///< For good: a slice that Google restarts has still lost its job.
    bool inspecting_ = false;
};

} // namespace slices::gce
