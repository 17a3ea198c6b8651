#include "base/random.hpp"
#include "config/sets.hpp"

#include "common/stray_epilogs.hpp"
#include "controller/jobs.hpp"
#include "controller/site.hpp"

namespace slices {
namespace {

/// From Slurm's nodes alone. Were it put off while slices.conf is broken, Slurm would meanwhile
/// save a state that looks whole.
Result<std::string> settle_lineage() {
    const std::string prefix = fmt::format("{}-", own_cluster());
    std::set<std::string> node_sets;
    bool has_records = false;
    for (int index = 0; index < node_record_count; ++index) {
        const node_record_t* node = node_record_table_ptr[index];
        if (const auto name = text_of(node != nullptr ? node->name : nullptr);
            name.starts_with(prefix)) {
            node_sets.emplace(name.substr(prefix.size(), name.rfind('-') - prefix.size()));
            has_records = has_records || HostRecord::find_in(text_of(node->comment));
        }
    }
    return StateFolder(slurm_conf.state_save_location).settle_lineage(node_sets, has_records);
}

/// In another project every slice would look deleted, while its VMs ran on unwatched.
Result<> settle_estate(const Site& site) {
    Estate estate{site.config->project};
    bool has_slices = false;
    for (const NodeSet& set : site.config->node_sets) {
        estate.node_sets.push_back(set.name);
        auto& zones = needs_tpu_api(set) ? estate.tpu_api_zones : estate.zones;
        zones.insert(zones.end(), set.zones.begin(), set.zones.end());
        for (HostIndex host = 0; host < set.hosts && !has_slices; ++host) {
            has_slices = HostRecord::find_in(site.cluster.comment(set, host)).has_value();
        }
    }
    const auto before = site.folder.estate();
    if (before && before->project != estate.project && has_slices) {
        return refuse("Project={0} has taken the place of {1}, which still has slices; put "
                      "Project={1} back, run sslice teardown, and then change it",
                      estate.project, before->project);
    }
    return before == estate ? Result<>() : site.folder.set_estate(estate);
}

/// When nodes are added beside a running exclusive job, 24.11 goes by that job's old node numbers,
/// and would keep whichever of our hosts now has one from all jobs.
void offer_idle_hosts(const Hosts& hosts) {
    const Bitmap idle(bit_copy(hosts.all()));
    bit_and(idle.get(), idle_node_bitmap);
    bit_or(share_node_bitmap, idle.get());
}

} // namespace

Site::Site(std::unique_ptr<const Config> loaded, Hosts found, std::function<void(JobId)> requeued)
    : config(std::move(loaded)), hosts(std::move(found)), cluster(hosts, std::move(requeued)),
      ledger(*config, own_cluster(), cluster, random_seed()),
      folder(slurm_conf.state_save_location) {}

Result<std::unique_ptr<Site>> Site::load(const std::function<void(JobId)>& requeued) {
    const auto lineage = settle_lineage();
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
    const auto paused = site->folder.paused();
    if (!lineage || !paused) {
        return lineage ? pass_on(paused) : pass_on(lineage);
    }
    if (const auto settled = settle_estate(*site); !settled) {
        return pass_on(settled);
    }
    offer_idle_hosts(site->hosts);
    site->lineage = *lineage;
    site->ledger.set_paused(*paused);
    const std::vector<SavedJob> jobs = saved_jobs(*site->config, site->hosts);
    site->ledger.restore(jobs, failed_jobs(), wall_clock());
    // A crash can lose the addresses of a running job's hosts, and its next step needs them.
    site->cluster.call_found_hosts(Seconds(1));
    for (const SavedJob& job : jobs) {
        job_record_t& record = *find_job_record(job.lodger.id);
        slurm::renew_addresses(record);
        slurm::ignore_stray_epilogs(record);
    }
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
