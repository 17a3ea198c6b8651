// A site's slurm.conf, as Slurm would understand it.
#pragma once

#include "config/syntax.hpp"

namespace slices {

/// A NodeName, PartitionName or NodeSet line. The settings of DEFAULT lines above it come first.
struct Definition {
    Setting name;
    std::vector<Setting> settings;
};

struct SlurmConf {
    std::vector<Setting> settings; ///< Those of the cluster as a whole.
    std::vector<Definition> nodes;
    std::vector<Definition> partitions;
    std::vector<Definition> node_sets; ///< Slurm's own, which are names for lists of nodes.

    static SlurmConf from(const std::vector<Statement>& statements);
};

/// The value that wins, which is the last; null if there is none.
const Setting* last_setting(const std::vector<Setting>& settings, std::string_view key);

/// The names in a host list such as "a[0-3,7],b". Refuses what is malformed or absurdly long.
Result<std::vector<std::string>> expand_host_list(std::string_view text);

} // namespace slices
