// The keys of slices.conf: which lines each may be on, and how its value is parsed.
#pragma once

#include "base/host_list.hpp"
#include "base/syntax.hpp"
#include "config/config.hpp"

#include <span>

namespace slices {

/// The kinds of line. A key's `scopes` is a union of these.
enum Scope : unsigned { global_scope = 1U, login_scope = 2U, node_scope = 4U, budget_scope = 8U };
inline constexpr unsigned set_scopes = login_scope | node_scope;
/// For a setting of VMs.
inline constexpr unsigned all_scopes = global_scope | set_scopes;

/// The parsed values of one scope. Each has been checked alone, but not yet against the others.
struct Draft {
    Config config;
    std::vector<std::string> login_series{"n2"};
    VmSettings vm;

    std::string name;
    std::vector<std::string> zones;
    std::string machine_type;
    LoginSet logins;
    NodeSet nodes;
    std::optional<Shape> topology;
    Budget budget;
};

struct Key {
    std::string_view name;
    unsigned scopes = 0;
    /// Parses the value into the draft. `setting.key` is spelt exactly as `name`.
    Result<> (*read)(Draft& draft, const Setting& setting) = nullptr;
};

std::span<const Key> config_keys();

/// Ignores letter case. Null if there is no such key.
const Key* find_key(std::string_view name);

} // namespace slices
