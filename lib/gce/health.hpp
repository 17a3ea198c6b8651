// From what Google says of a group to the phase of its slice.
#pragma once

#include "gce/replies.hpp"
#include "lifecycle/cloud.hpp"

namespace slices::gce {

struct Verdict {
    CloudSlice::Phase phase;
    std::optional<Error> problem;
};

/// `slice` is in the phase that it had before; `was_filled` says whether its group has been given
/// VMs. Empty if the group's status cannot tell and `vms` is null.
std::optional<Verdict> judge(const CloudSlice& slice, bool was_filled, const Group& group,
                             const std::vector<Vm>* vms = nullptr);

/// Why a slice is broken. Names the VM if `vms` is given and shows one.
Error cause_of_loss(const CloudSlice& slice, const Group& group,
                    const std::vector<Vm>* vms = nullptr);

} // namespace slices::gce
