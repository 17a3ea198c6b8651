// Reads a site's slurm.conf as Slurm would. This is the part of the folder that the plugins and
// sliced use too.
#pragma once

#include "base/host_list.hpp"
#include "base/syntax.hpp"
#include "config/config.hpp"

namespace slices {

/// A NodeName, PartitionName or NodeSet line. The settings of DEFAULT lines above it come first.
struct Definition {
    Setting name;
    std::vector<Setting> settings;
};

struct SlurmConf {
    std::vector<Setting> settings; ///< The cluster-wide settings.
    std::vector<Definition> nodes;
    std::vector<Definition> partitions;
    std::vector<Definition> node_sets; ///< Slurm's NodeSet lines, which name lists of nodes.

    static SlurmConf from(const std::vector<Statement>& statements);
};

/// The last setting of `key`, which is the one that Slurm uses; null if there is none.
const Setting* last_setting(const std::vector<Setting>& settings, std::string_view key);

/// Whether the comma-separated `list` has `item`, in any letter case.
bool lists_item(std::string_view list, std::string_view item);

/// Whether this node's line has `our_feature`, under either spelling of the key.
bool is_our_line(const Definition& node);

/// In SlurmctldParameters: the site had select/linear, so its jobs keep whole nodes.
inline constexpr std::string_view whole_nodes_parameter = "slices_whole_nodes";

/// In TopologyParam: the site had no TopologyPlugin that reads topology.conf.
inline constexpr std::string_view no_topology_conf_parameter = "NoTopologyConf";

/// The ClusterName in a slurm.conf, as `cluster_in_names` spells it.
Result<std::string> read_cluster_name(const std::filesystem::path& slurm_conf);

/// The StateSaveLocation in a slurm.conf, or Slurm's default.
Result<std::filesystem::path> read_state_save_location(const std::filesystem::path& slurm_conf);

/// Gives the controllers that a slurm.conf names to each set for which slices.conf names none.
Result<> fill_from_slurm_conf(Config& config, const std::filesystem::path& slurm_conf);

} // namespace slices
