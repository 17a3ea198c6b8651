// What one pass costs with 10,000 VMs up and busy, apart from listing the cloud: the controller
// writes its view, and sliced reads it and takes a step.
#include "lifecycle/ledger.hpp"
#include "lifecycle/reconciler.hpp"
#include "quiet_cluster.hpp"

#include <cstdio>
#include <ctime>
#include <numeric>

namespace {

using namespace slices;

constexpr std::uint32_t vms = 10'000;

template <typename Work>
double cpu_milliseconds(Work work) {
    constexpr int rounds = 20;
    const std::clock_t began = std::clock();
    for (int i = 0; i < rounds; ++i) {
        work();
    }
    return 1000.0 * static_cast<double>(std::clock() - began) / CLOCKS_PER_SEC / rounds;
}

/// Takes every slice through its making, with a cloud that grants all at once.
CloudView bring_up(const Config& config, Ledger& ledger, QuietCluster& cluster) {
    CloudView cloud{.listed_at = wall_clock(), .running_logins = {"login"}};
    Reconciler reconciler("cluster", 1);
    for (bool busy = true; busy;) {
        const Actions actions = reconciler.step(config, ledger.view(), cloud, wall_clock());
        for (const Command& command : actions.commands) {
            ledger.apply(command, wall_clock());
        }
        for (const SliceOrder& order : actions.create) {
            const auto id = order.type.is_tpu() ? order.id : batch_member(order.id, order.hosts[0]);
            cloud.slices[id] = {.id = id,
                                .attempt = order.attempt,
                                .hosts = order.hosts,
                                .phase = CloudSlice::Phase::active};
            std::ranges::fill(cluster.power, Power::on);
        }
        ledger.tend(wall_clock());
        busy = !actions.commands.empty() || !actions.create.empty();
    }
    return cloud;
}

void measure(const std::string& node_set, std::string_view layout) {
    const Config config =
        parse_config(fmt::format("Project=bench\nLoginSet=login Zones=us-east5-a\n"
                                 "NodeSet=n Type={} Hosts={} Zones=us-east5-a\n",
                                 node_set, vms),
                     "slices.conf")
            .value();
    const NodeSet& set = config.node_sets[0];
    const SliceType type = parse_slice_type(layout).value();
    QuietCluster cluster(vms);
    Ledger ledger(config, "cluster", cluster, 1);
    for (JobId job = 1; job <= vms / type.hosts(); ++job) {
        Placement placement{.fresh = std::vector<HostIndex>(type.hosts())};
        std::iota(placement.fresh.begin(), placement.fresh.end(), (job - 1) * type.hosts());
        ledger.assign({.id = job, .gang = job}, set, {.type = type}, placement, wall_clock());
    }
    const CloudView cloud = bring_up(config, ledger, cluster);

    SlurmView view;
    std::string message;
    Reconciler reconciler("cluster", 1);
    const double locked = cpu_milliseconds([&] { view = ledger.view(); });
    const double writing = cpu_milliseconds([&] { message = encode(view); });
    const double stepping = cpu_milliseconds(
        [&] { reconciler.step(config, decode_view(message).value(), cloud, wall_clock()); });
    fmt::print("{:<6}{:>8}{:>14.1f}{:>14.1f}{:>10.1f}\n", node_set, view.slices.size(), locked,
               writing, stepping);
}

} // namespace

int main() try {
    fmt::print("Milliseconds of CPU for a pass over {} VMs; the budget is 100\n", vms);
    fmt::print("{:<6}{:>8}{:>14}{:>14}{:>10}\n", "", "slices", "under locks", "controller",
               "sliced");
    measure("v5p", "v5p=2x2x4");
    measure("l4x1", "l4x1,machine=g2-standard-4");
    return 0;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
