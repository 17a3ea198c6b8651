// What a Compute Engine VM is made from, whether by a template, a bulk insert or an insert.
#pragma once

#include "lifecycle/cloud.hpp"
#include "json/json.hpp"

namespace slices::gce {

inline constexpr std::string_view cloud_platform_scope =
    "https://www.googleapis.com/auth/cloud-platform";

/// Templates and bulk inserts take machine, disk and GPU types as names, and an insert as links.
enum class Form { shared, lone };

Json node_properties(std::string_view cluster, const SliceOrder& order, Form form);
Json login_properties(std::string_view cluster, const LoginOrder& order, std::string_view zone);

/// The site's labels and ours.
Json labels_for(std::string_view cluster, const VmSettings& vm);

/// Whether the VM calls Google's APIs, and so needs a service account with the scope for it.
bool needs_account(const VmSettings& vm);

/// The run time to ask Google for. Empty if there is no limit, or none that Google can enforce.
std::optional<Seconds> lease_of(const SliceOrder& order);
Json duration_body(Seconds length);

} // namespace slices::gce
