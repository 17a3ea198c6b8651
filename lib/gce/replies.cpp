#include "gce/replies.hpp"

#include "gce/errors.hpp"
#include "gce/names.hpp"

#include <jansson.h>

#include <algorithm>
#include <memory>

namespace slices::gce {
namespace {

std::int64_t sum(const Json& counts, std::initializer_list<std::string_view> keys) {
    std::int64_t total = 0;
    for (const auto key : keys) {
        total += std::clamp<std::int64_t>(counts[key].integer(), 0, INT32_MAX);
    }
    return total;
}

std::vector<std::string> keys_of(const Json& object) {
    const std::unique_ptr<json_t, decltype(&json_decref)> copy(
        json_loads(object.compact().c_str(), JSON_ALLOW_NUL, nullptr), json_decref);
    std::vector<std::string> keys;
    for (void* member = json_object_iter(copy.get()); member != nullptr;
         member = json_object_iter_next(copy.get(), member)) {
        keys.emplace_back(json_object_iter_key(member));
    }
    return keys;
}

bool warns_of_gaps(const Json& list) {
    const std::string code = list["warning"]["code"].text();
    return code == "UNREACHABLE" || code == "PARTIAL_SUCCESS";
}

/// `unreachables` may hold links, scopes or bare names. Only a zone's name has two dashes.
std::string scope_named(const std::string& text) {
    const std::string name = last_segment(text);
    return std::count(name.begin(), name.end(), '-') >= 2 ? zone_scope(name) : region_scope(name);
}

} // namespace

Group read_group(const Json& group) {
    const Json status = group["status"];
    const std::string policy = group["resourcePolicies"]["workloadPolicy"].text();
    Group result{
        .name = group["name"].text(),
        .description = group["description"].text(),
        .prerequisites = {path_of_link(group["instanceTemplate"].text())},
        .linked = !policy.empty(),
        .size = group["targetSize"].integer(),
        .left_alone = group["currentActions"]["none"].integer(),
        .deleting = group["currentActions"]["deleting"].integer(),
    };
    if (result.linked) {
        result.prerequisites.push_back(path_of_link(policy));
    }
    for (const auto& topology : status["appliedAcceleratorTopologies"].elements()) {
        if (result.state.empty() || result.state == "ACTIVE") {
            result.state = topology["state"].text();
            result.state_error = coded_error(topology["stateDetails"]["error"]["errors"]);
        }
    }
    if (const Json counts = status["currentInstanceStatuses"]; counts.is_object()) {
        result.statuses = {
            .running = sum(counts, {"running"}),
            .starting = sum(counts, {"provisioning", "staging"}),
            .pending = sum(counts, {"pending"}),
            .halted = sum(counts, {"deprovisioning", "pendingStop", "repairing", "stopped",
                                   "stopping", "suspended", "suspending", "terminated"}),
        };
    }
    // Google's guide and its schema disagree on whether the errors have an `error` around them.
    const Json check = status["bulkInstanceOperation"]["lastProgressCheck"];
    result.progress_error =
        coded_error((check["error"].is_null() ? check : check["error"])["errors"]);
    return result;
}

std::vector<Vm> read_vms(const Json& reply) {
    std::vector<Vm> vms;
    for (const auto& vm : reply["managedInstances"].elements()) {
        vms.push_back({
            .name = last_segment(vm[vm["name"].is_null() ? "instance" : "name"].text()),
            .status = vm["instanceStatus"].text(),
            .action = vm["currentAction"].text(),
            .last_error = coded_error(vm["lastAttempt"]["errors"]["errors"]),
        });
    }
    return vms;
}

std::string scoped_fields(std::string_view collection) {
    return fmt::format(
        "items/*/{}(name,description),items/*/warning/code,warning/code,unreachables", collection);
}

Result<ScopedPage> read_scoped_page(const Json& page, std::string_view collection) {
    ScopedPage result;
    for (const auto& scope : keys_of(page["items"])) {
        const Json list = page["items"][scope];
        for (const auto& item : list[collection].elements()) {
            result.items.push_back({scope, item["name"].text(), item["description"].text()});
        }
        if (warns_of_gaps(list)) {
            result.unreachable.push_back(scope);
        }
    }
    for (const auto& scope : page["unreachables"].elements()) {
        result.unreachable.push_back(scope_named(scope.text()));
    }
    if (warns_of_gaps(page) && result.unreachable.empty()) {
        return fail(ErrorKind::transient, "the list of {} is incomplete", collection);
    }
    return result;
}

} // namespace slices::gce
