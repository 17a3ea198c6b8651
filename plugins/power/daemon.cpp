#include "power/daemon.hpp"

#include "base/random.hpp"

#include <poll.h>

#include <algorithm>

namespace slices {
namespace {

/// The controller wakes us for what it changes; this is for what only time and Slurm itself do.
constexpr Duration idle_wait{500};

/// Commands are answered with a view that calls for the next, so a slice goes through its first
/// stages in one round. The limit is for a command that the controller keeps declining.
constexpr int exchanges_in_a_round = 4;

gce::Site cloud_site(const Config& config, const std::string& cluster) {
    gce::Site site{config.project, cluster, {}, config.template_retention};
    const auto watch = [&](const std::vector<std::string>& zones) {
        for (const std::string& zone : zones) {
            if (std::ranges::find(site.zones, zone) == site.zones.end()) {
                site.zones.push_back(zone);
            }
        }
    };
    for (const NodeSet& set : config.node_sets) {
        watch(set.zones);
    }
    for (const LoginSet& set : config.login_sets) {
        watch(set.zones);
    }
    return site;
}

} // namespace

Daemon::Daemon(std::string cluster, Alarm alarm)
    : cluster_(std::move(cluster)), alarm_(std::move(alarm)), reconciler_(cluster_, random_seed()) {
}

void Daemon::reload() {
    auto config = load_config(slices_conf_path());
    const auto checked =
        config.and_then([&](const Config& read) { return check_host_names(read, cluster_); });
    journal_.condition("slices.conf", checked ? "" : checked.error().message);
    if (!checked || config_ == *config) {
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
    for (const std::string& notice : actions.notices) {
        Journal::say(notice);
    }
    for (const std::string& id : actions.remove) {
        cloud_->remove(id);
    }
    for (const SliceOrder& order : actions.create) {
        cloud_->create(order);
    }
    if (!actions.logins.empty()) {
        cloud_->keep_logins(actions.logins);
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
