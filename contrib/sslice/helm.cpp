#include "helm.hpp"

#include "lifecycle/link.hpp"
#include "power/site.hpp"

#include <unistd.h>

namespace slices {

Result<Helm> Helm::take() {
    const auto cluster = read_cluster_name(slurm_conf_path());
    const auto state = read_state_save_location(slurm_conf_path());
    if (!cluster || !state) {
        return cluster ? pass_on(state) : pass_on(cluster);
    }
    if (access(state->c_str(), W_OK) != 0) {
        return fail(ErrorKind::denied,
                    "this takes the right to write in StateSaveLocation ({}); run it on the "
                    "controller's host, as root or SlurmUser",
                    state->string());
    }
    return load_site_config(*cluster).map(
        [&](Config config) { return Helm{*cluster, std::move(config), StateFolder(*state)}; });
}

Result<SlurmView> Helm::tell_controller(const std::vector<Command>& commands) const {
    auto view = call_controller(cluster, encode(commands)).and_then([](const std::string& reply) {
        return decode_view(reply);
    });
    if (view && !view->frozen.empty()) {
        return fail(ErrorKind::transient, "slurmctld keeps no slices just now: {}", view->frozen);
    }
    return view;
}

Result<> await_listing(gce::ComputeCloud& cloud) {
    constexpr Seconds patience{60};
    for (const Time deadline = wall_clock() + patience;
         !cloud.view().listed_at || !cloud.view().unlisted.empty();) {
        const auto& trouble = cloud.view().trouble;
        if (wall_clock() > deadline || (trouble && trouble->kind != ErrorKind::transient)) {
            return fail(ErrorKind::transient, "cannot list the cloud: {}",
                        trouble ? trouble->message : "it does not answer");
        }
        cloud.wait(Seconds(1), -1);
    }
    return {};
}

} // namespace slices
