#include "gce/bodies.hpp"

#include "gce/marks.hpp"

#include <algorithm>

namespace slices::gce {
namespace {

constexpr Seconds shortest_lease = std::chrono::minutes(10);
constexpr Seconds longest_lease = std::chrono::days(7);

/// A setting may be a bare name, or a path into another project.
std::string link(const std::string& setting, const std::string& parent) {
    return setting.find('/') == std::string::npos ? parent + "/" + setting : setting;
}

Json boot_disk(const VmSettings& vm, std::string_view usual_image, std::string_view type) {
    Json parameters = Json::object({
        {"sourceImage",
         link(vm.image.empty() ? std::string(usual_image) : vm.image, "global/images")},
        {"diskSizeGb", std::to_string(vm.disk_gb)},
    });
    if (!type.empty()) {
        parameters.set("diskType", type);
    }
    return Json::object({{"boot", true}, {"autoDelete", true}, {"initializeParams", parameters}});
}

/// Without an external address.
Json network_interface(const VmSettings& vm, std::string_view zone) {
    Json interface = Json::object({{"network", link(vm.network, "global/networks")}});
    if (!vm.subnetwork.empty()) {
        interface.set("subnetwork",
                      link(vm.subnetwork, region_scope(region_of(zone)) + "/subnetworks"));
    }
    return interface;
}

/// What a template's properties and a lone VM have in common.
Json vm_properties(std::string_view cluster, const VmSettings& vm, std::string_view machine_type,
                   const Json& disk, const Json& interface) {
    Json labels = Json::object();
    for (const auto& [key, value] : vm.labels) {
        labels.set(key, value);
    }
    labels.set("slurm-slices", name_prefix(cluster));

    Json properties = Json::object({
        {"machineType", machine_type},
        {"disks", Json::array({disk})},
        {"networkInterfaces", Json::array({interface})},
        {"labels", labels},
    });
    if (!vm.service_account.empty()) {
        const Json scopes = Json::array({"https://www.googleapis.com/auth/cloud-platform"});
        const Json account = Json::object({{"email", vm.service_account}, {"scopes", scopes}});
        properties.set("serviceAccounts", Json::array({account}));
    }
    if (!vm.startup_script.empty()) {
        const Json item = Json::object({{"key", "startup-script"}, {"value", vm.startup_script}});
        properties.set("metadata", Json::object({{"items", Json::array({item})}}));
    }
    return properties;
}

Json scheduling(const SliceOrder& order) {
    Json rules = Json::object({
        {"onHostMaintenance", "TERMINATE"},
        {"automaticRestart", order.capacity != Capacity::spot},
    });
    switch (order.capacity) {
    case Capacity::on_demand:
        rules.set("provisioningModel", "STANDARD");
        break;
    case Capacity::spot:
        rules.set("provisioningModel", "SPOT");
        rules.set("instanceTerminationAction", "STOP");
        break;
    case Capacity::reservation:
        rules.set("provisioningModel", "RESERVATION_BOUND");
        rules.set("instanceTerminationAction", "DELETE");
        break;
    case Capacity::flex_start:
        const Seconds lease =
            order.lease == Seconds(0) ? longest_lease : std::max(order.lease, shortest_lease);
        rules.set("provisioningModel", "FLEX_START");
        rules.set("instanceTerminationAction", "DELETE");
        rules.set("maxRunDuration", Json::object({{"seconds", std::to_string(lease.count())}}));
        break;
    }
    return rules;
}

Blueprint blueprint(std::string_view cluster, Path path, std::string_view key,
                    const Json& content) {
    Json body =
        Json::object({{"name", path.name}, {"description", cluster_mark(cluster)}, {key, content}});
    return {std::move(path), std::move(body)};
}

Blueprint instance_template(std::string_view cluster, const SliceOrder& order) {
    const MachineType& machine = *order.type.machine;
    Json interface = network_interface(order.vm, order.zone);
    interface.set("nicType", "GVNIC");
    Json properties =
        vm_properties(cluster, order.vm, machine.name,
                      boot_disk(order.vm, order.type.family->image, machine.boot_disk), interface);
    properties.set("scheduling", scheduling(order));
    if (order.capacity == Capacity::reservation) {
        properties.set("reservationAffinity",
                       Json::object({{"consumeReservationType", "SPECIFIC_RESERVATION"},
                                     {"key", "compute.googleapis.com/reservation-name"},
                                     {"values", Json::array({order.reservation})}}));
    }
    const std::string name =
        fmt::format("{}-{:016x}", name_prefix(cluster), fingerprint(properties.compact()));
    return blueprint(cluster, {"global", templates, name}, "properties", properties);
}

Blueprint workload_policy(std::string_view cluster, const SliceOrder& order) {
    const std::string topology = order.type.shape.text();
    return blueprint(
        cluster,
        {region_scope(region_of(order.zone)), policies, name_prefix(cluster) + "-" + topology},
        "workloadPolicy",
        Json::object({{"type", "HIGH_THROUGHPUT"}, {"acceleratorTopology", topology}}));
}

} // namespace

std::vector<Blueprint> prerequisites_of(std::string_view cluster, const SliceOrder& order) {
    std::vector<Blueprint> needed{instance_template(cluster, order)};
    // Google's way to make one host is an ordinary group, but only a bulk group can queue for
    // flex-start without a resize request.
    if (order.type.hosts() > 1 || order.capacity == Capacity::flex_start) {
        needed.push_back(workload_policy(cluster, order));
    }
    return needed;
}

Json group_body(std::string_view project, std::string_view name, std::string_view mark,
                const std::vector<Blueprint>& prerequisites) {
    Json body = Json::object({
        {"name", name},
        {"description", mark},
        {"baseInstanceName", name},
        {"targetSize", 0},
        {"instanceLifecyclePolicy", Json::object({{"defaultActionOnFailure", "DO_NOTHING"}})},
    });
    for (const auto& [path, unused] : prerequisites) {
        const std::string url = fmt::format("projects/{}/{}", project, path.text());
        if (path.collection == templates) {
            body.set("instanceTemplate", url);
        } else {
            body.set("resourcePolicies", Json::object({{"workloadPolicy", url}}));
            body.set("targetSizePolicy", Json::object({{"mode", "BULK"}}));
        }
    }
    return body;
}

Json named_vms_body(const std::vector<std::string>& hosts) {
    Json vms = Json::array();
    for (const auto& host : hosts) {
        vms.append(Json::object({{"name", host}}));
    }
    return Json::object({{"instances", vms}});
}

Blueprint login_vm(std::string_view cluster, const LoginOrder& order) {
    // Unlike a template, a lone VM takes its machine type as a link. Its disk type is left to
    // Google, whose default suits the machine.
    const std::string scope = zone_scope(order.zone);
    Json body = vm_properties(cluster, order.vm, scope + "/machineTypes/" + order.machine_type,
                              boot_disk(order.vm, "", ""), network_interface(order.vm, order.zone));
    body.set("name", order.name);
    body.set("description", cluster_mark(cluster));
    return {{scope, instances, order.name}, body};
}

} // namespace slices::gce
