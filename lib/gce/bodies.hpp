// The bodies of our requests.
#pragma once

#include "gce/names.hpp"
#include "lifecycle/cloud.hpp"
#include "json/json.hpp"

namespace slices::gce {

/// The metadata in which a VM with a name of Google's waits to be told its node's.
inline constexpr std::string_view node_name_key = "slices-node";

/// A resource that is to be inserted.
struct Blueprint {
    Path path;
    Json body;
};

/// What slices share: the template, then the workload policy if the slice needs one. Equal content
/// has an equal name, and a changed setting has a new one.
std::vector<Blueprint> prerequisites_of(std::string_view cluster, const SliceOrder& order);

/// The group, still without VMs.
Json group_body(std::string_view project, std::string_view name, std::string_view mark,
                const std::vector<Blueprint>& prerequisites);
Json named_vms_body(const std::vector<std::string>& hosts);

Blueprint login_vm(std::string_view cluster, const LoginOrder& order);

} // namespace slices::gce
