// The keys of slices.conf: where each may stand, and how its value is read.
#pragma once

#include "config/config.hpp"
#include "config/syntax.hpp"

#include <span>

namespace slices {

/// The most nodes that one Slurm cluster can have.
inline constexpr std::uint32_t max_nodes = 65536;

/// The kinds of line. A key's `scopes` is a union of these.
enum Scope : unsigned { global_scope = 1U, login_scope = 2U, node_scope = 4U };
inline constexpr unsigned set_scopes = login_scope | node_scope;
inline constexpr unsigned all_scopes = global_scope | set_scopes;

/// What the keys of one scope have said, each value checked alone and not yet against the others.
struct Draft {
    Config site;
    std::vector<std::string> login_series{"n2"};
    VmSettings vm;

    std::string name;
    std::vector<std::string> zones;
    std::string machine_type;
    std::optional<double> price; ///< For every kind of capacity.
    LoginSet logins;
    NodeSet nodes;
    std::optional<Shape> topology;
};

struct Key {
    std::string_view name;
    unsigned scopes = 0;
    /// The setting's key is spelt as `name` is.
    Result<> (*read)(Draft& draft, const Setting& setting) = nullptr;
};

std::span<const Key> config_keys();

/// In any letter case; null if there is none.
const Key* find_key(std::string_view name);

} // namespace slices
