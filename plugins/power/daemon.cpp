#include "power/daemon.hpp"

#include "base/random.hpp"
#include "base/text.hpp"
#include "power/site.hpp"

#include <poll.h>

#include <algorithm>

namespace slices {
namespace {

/// The controller wakes us for what it changes; this is for what only time and Slurm itself do.
constexpr Duration idle_wait{500};

/// Commands are answered with a view that calls for the next, so a slice goes through its first
/// stages in one round. The limit is for a command that the controller keeps declining.
constexpr int exchanges_in_a_round = 4;

std::string loss_of_state(const std::vector<std::string>& forgotten) {
    return forgotten.empty()
               ? ""
               : fmt::format("it looks lost: the cloud holds {} from before, which go on costing "
                             "money: {}\nthey are NOT deleted; put the old StateSaveLocation back, "
                             "or run sslice teardown --forgotten",
                             counted(forgotten.size(), "slice"), join(forgotten, " "));
}

} // namespace

Daemon::Daemon(std::string cluster, Alarm alarm)
    : cluster_(std::move(cluster)), alarm_(std::move(alarm)), reconciler_(cluster_, random_seed()) {
}

void Daemon::reload() {
    auto config = load_site_config(cluster_);
    journal_.condition("slices.conf", config ? "" : config.error().message);
    if (!config || config_ == *config) {
        return;
    }
    for (const std::string& warning : config->warnings) {
        Journal::say("warning: " + warning);
    }
    if (cloud_) {
        cloud_->reconfigure(cloud_site(*config, cluster_));
        Journal::say("slices.conf has changed, and is in force");
    } else {
        cloud_.emplace(gce::Endpoints::from_environment(), cloud_site(*config, cluster_));
    }
    config_ = std::move(*config);
}

std::optional<SlurmView> Daemon::exchange() {
    auto view = call_controller(cluster_, encode(std::exchange(commands_, {})))
                    .and_then([](const std::string& reply) { return decode_view(reply); });
    const std::string trouble = view ? view->frozen : view.error().message;
    journal_.condition(
        "slurmctld",
        trouble.empty() ? "" : trouble + "\nnothing is made or deleted until that is over");
    if (!view) {
        return std::nullopt;
    }
    // What makes the controller read slices.conf makes us do so too.
    if (std::exchange(generation_, view->generation) != view->generation) {
        reload();
    }
    journal_.observe(cluster_, *view);
    return std::move(*view);
}

void Daemon::act(const SlurmView& view) {
    Actions actions = reconciler_.step(*config_, view, cloud_->view(), wall_clock());
    for (const std::string& id : actions.orphans) {
        Journal::say(
            fmt::format("slice {} ({}) is unknown to Slurm, and will be deleted after OrphanGrace",
                        id, cloud_->view().slices.at(id).layout));
    }
    journal_.condition("Slurm's state", loss_of_state(actions.forgotten));
    for (const std::string& id : actions.remove) {
        cloud_->remove(id);
    }
    for (const SliceOrder& order : actions.create) {
        cloud_->create(order);
    }
    if (actions.logins) {
        cloud_->keep_logins(*actions.logins);
    }
    commands_ = std::move(actions.commands);
}

void Daemon::wait(Duration at_most) {
    if (!cloud_) {
        pollfd alarm{alarm_.fd(), POLLIN, 0};
        poll(&alarm, 1, static_cast<int>(at_most.count()));
        return;
    }
    cloud_->wait(at_most, alarm_.fd());
    for (const std::string& notice : cloud_->take_notices()) {
        Journal::say(notice);
    }
    const auto& trouble = cloud_->view().trouble;
    journal_.condition("cloud", trouble ? trouble->message : "");
}

void Daemon::turn() {
    alarm_.reset();
    for (int i = 0; i < exchanges_in_a_round; ++i) {
        if (const auto view = exchange(); view && config_) {
            act(*view);
        }
        if (commands_.empty()) {
            break;
        }
    }
    // They rest on a view that would be old by the next round.
    commands_.clear();
    wait(idle_wait);
}

} // namespace slices
