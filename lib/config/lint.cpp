#include "config/lint.hpp"

#include "base/text.hpp"
#include "config/machine_rules.hpp"
#include "config/sets.hpp"
#include "config/values.hpp"
#include "config/vm_rules.hpp"

namespace slices {
namespace {

void lint_lifetime(const NodeSet& set, const Section& section, Diagnostics& warnings) {
    if (set.max_lifetime == Seconds(0)) {
        return;
    }
    const bool limited = section.has("MaxTime") && section.is_valid({"MaxTime"});
    if (!limited || *parse_time(section.at("MaxTime").value) >= set.max_lifetime) {
        warnings.add(section.at("MaxLifetime"),
                     "a job that needs longer than this can never finish; set a MaxTime below it");
    }
    if (needs_tpu_api(set)) {
        warnings.add(section.at("MaxLifetime"),
                     "the Cloud TPU API has no such limit, so it holds only while sliced runs");
    }
}

void lint_fast_network(const NodeSet& set, const Section& section, Diagnostics& warnings) {
    if (set.machine == nullptr || set.hosts <= std::max(set.machine->nvlink_domain, 1U) ||
        has_fast_network(*set.machine, set.vm)) {
        return;
    }
    if (set.machine->rdma_nics > 0) {
        warnings.add(section.at("Type"), "GPUs of different VMs will talk slowly, without RDMA; "
                                         "set RDMANetwork and RDMASubnetworks");
    } else if (set.machine->gpu_nics > 0) {
        warnings.add(section.at("Type"),
                     fmt::format("GPUs of different VMs will talk slowly, without GPUDirect; list "
                                 "{} networks in ExtraNICs",
                                 set.machine->gpu_nics));
    }
}

void lint_prices(const NodeSet& set, const Section& section, Diagnostics& warnings) {
    for (const Capacity kind : set.capacity) {
        std::vector<std::string> zones = set.zones;
        std::erase_if(
            zones, [&](const std::string& zone) { return set.prices.of(zone, kind).has_value(); });
        if (!set.prices.by_scope.empty() && !zones.empty()) {
            warnings.add(section.at("Price"),
                         fmt::format("{} has no price in {}, so costs will leave it out",
                                     name_of(kind), join(zones, ", ")));
        }
    }
}

} // namespace

void lint_node_set(const NodeSet& set, const Section& section, Diagnostics& warnings) {
    if (set.mode == NodeSet::Mode::fixed && section.has("KeepWarm")) {
        warnings.add(section.at("KeepWarm"), "a static set is always up, so this has no effect");
    }
    if (set.gpu != nullptr) {
        for (const auto& caveat : gpu_caveats(*set.gpu, *set.machine)) {
            warnings.add(section.at("Type"), caveat);
        }
    }
    lint_fast_network(set, section, warnings);
    lint_lifetime(set, section, warnings);
    lint_prices(set, section, warnings);
}

void lint_account_names(const Section& section, Diagnostics& warnings) {
    for (const char* key : {"ServiceAccount", "JobServiceAccount"}) {
        const std::string account = section.has(key) ? lower(section.at(key).value) : "";
        const std::string name = account.substr(0, account.find('@'));
        if (account.ends_with(".iam.gserviceaccount.com") &&
            (name.size() < 6 || name.size() > 30 || !is_resource_name(name))) {
            warnings.add(
                section.at(key),
                "no such account can exist: Google wants a name of 6 to 30 letters, digits "
                "and hyphens, with a letter first; make one like slurm-nodes");
        }
    }
}

std::vector<std::string> lint_boot_images(const Config& config) {
    std::vector<std::string> warnings;
    const auto lint_set = [&](std::string_view key, const auto& set, const TpuFamily* family,
                              bool takes_image) {
        if (set.vm.startup_script.empty() &&
            (!takes_image || set.vm.image == default_image(family) ||
             set.vm.image == default_image(family, true))) {
            warnings.push_back(fmt::format(
                "{}={}: Google's images have no Slurm, so its VMs cannot "
                "boot; set {}, as in slices-boot(8)",
                key, set.name, takes_image ? "Image or StartupScript" : "StartupScript"));
        }
    };
    for (const LoginSet& set : config.login_sets) {
        if (set.vm.hide_account && !set.vm.startup_script.empty() &&
            set.vm.image == default_image(nullptr)) {
            warnings.push_back(fmt::format("LoginSet={}: Google's images let users in before the "
                                           "guard starts; set Image, as in slices-boot(8)",
                                           set.name));
        }
        lint_set("LoginSet", set, nullptr, true);
    }
    for (const NodeSet& set : config.node_sets) {
        lint_set("NodeSet", set, set.family, !needs_tpu_api(set));
    }
    return warnings;
}

} // namespace slices
