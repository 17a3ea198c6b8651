// The cluster as sliced has it, for commands that act or speak in sliced's place.
#pragma once

#include "gce/compute_cloud.hpp"
#include "lifecycle/protocol.hpp"
#include "lifecycle/state_folder.hpp"

namespace slices {

struct Helm {
    std::string cluster;
    Config config;
    StateFolder folder;

    /// Refuses all but root and SlurmUser, on a host that has the controller's state.
    static Result<Helm> take();

    /// Fails if the controller does not answer, or keeps no slices just now.
    [[nodiscard]] Result<SlurmView>
    tell_controller(const std::vector<Command>& commands = {}) const;
};

/// Returns when every zone has been listed, or with what has kept that from happening.
Result<> await_listing(gce::ComputeCloud& cloud);

} // namespace slices
