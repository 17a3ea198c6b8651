#include "base/random.hpp"

#include "controller/jobs.hpp"
#include "controller/site.hpp"

namespace slices {
namespace {

bool has_records(const Site& site) {
    for (const NodeSet& set : site.config->node_sets) {
        for (HostIndex host = 0; host < set.hosts; ++host) {
            if (HostRecord::find_in(site.cluster.comment(set, host))) {
                return true;
            }
        }
    }
    return false;
}

} // namespace

Site::Site(std::unique_ptr<const Config> loaded, Hosts found, std::function<void(JobId)> requeued)
    : config(std::move(loaded)), hosts(std::move(found)), cluster(hosts, std::move(requeued)),
      ledger(*config, slurm_conf.cluster_name, cluster, random_seed()),
      folder(slurm_conf.state_save_location) {}

Result<std::unique_ptr<Site>> Site::load(const std::function<void(JobId)>& requeued) {
    auto read =
        load_config(std::filesystem::path(slurm_conf.slurm_conf).replace_filename("slices.conf"));
    if (!read) {
        return pass_on(read);
    }
    auto config = std::make_unique<const Config>(std::move(*read));
    auto hosts = Hosts::find(*config);
    if (!hosts) {
        return pass_on(hosts);
    }
    auto site = std::make_unique<Site>(std::move(config), std::move(*hosts), requeued);
    const auto lineage = site->folder.settle_lineage(*site->config, has_records(*site));
    const auto paused = site->folder.paused();
    if (!lineage || !paused) {
        return lineage ? pass_on(paused) : pass_on(lineage);
    }
    site->lineage = *lineage;
    site->ledger.set_paused(*paused);
    site->ledger.restore(saved_jobs(*site->config, site->hosts), wall_clock());
    return site;
}

std::vector<const NodeSet*> Site::sets_among(bitstr_t* nodes) const {
    std::vector<const NodeSet*> sets;
    for (const NodeSet& set : config->node_sets) {
        if (nodes != nullptr && bit_overlap_any(nodes, hosts.all_of(set)) != 0) {
            sets.push_back(&set);
        }
    }
    return sets;
}

} // namespace slices
