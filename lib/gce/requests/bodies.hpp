// The request bodies for instance groups, their templates and policies, and login VMs.
#pragma once

#include "gce/api/names.hpp"
#include "reconcile/cloud.hpp"
#include "json/json.hpp"

namespace slices::gce {

/// A resource that is to be inserted.
struct NewResource {
    Path path;
    Json body;
};

/// The resources that the order's group shares with others: the template, then the workload policy
/// if it needs one. Each is named after its content, so a changed setting gives a new name.
std::vector<NewResource> prerequisites_of(std::string_view cluster, const Order& order);

/// The group, still without VMs.
Json group_body(std::string_view project, std::string_view name, std::string_view mark,
                const std::vector<NewResource>& prerequisites);
Json named_vms_body(const std::vector<std::string>& hosts);

NewResource login_vm(std::string_view cluster, const LoginOrder& order, std::string_view zone);

/// The policy that puts a batch of VMs beside each other and their job's others, if it has one.
std::optional<NewResource> placement_policy(std::string_view cluster, const Order& order);

} // namespace slices::gce
