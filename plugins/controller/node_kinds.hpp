#pragma once

#include "placement/node_kind.hpp"

#include "controller/hosts.hpp"

namespace slices {

struct NodesOfKind {
    NodeKind kind;
    Bitmap nodes;
};

/// Sorts `nodes` by their lines in slurm.conf, and by node set if there are `hosts` to tell by.
std::vector<NodesOfKind> kinds_among(bitstr_t* nodes, const Hosts* hosts);

} // namespace slices
