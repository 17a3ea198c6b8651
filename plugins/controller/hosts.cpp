#include "base/text.hpp"

#include "controller/hosts.hpp"

namespace slices {

std::string own_cluster() {
    return cluster_in_names(slurm_conf.cluster_name);
}

Result<Hosts> Hosts::find(const Config& config) {
    const std::string cluster = own_cluster();
    Hosts hosts;
    hosts.first_set_ = config.node_sets.data();
    hosts.by_node_.resize(static_cast<std::size_t>(node_record_count));
    hosts.all_.reset(bit_alloc(node_record_count));
    for (const NodeSet& set : config.node_sets) {
        OfSet& found = hosts.sets_.emplace_back();
        found.bitmap.reset(bit_alloc(node_record_count));
        for (HostIndex host = 0; host < set.hosts; ++host) {
            std::string name = host_name(cluster, set.name, host);
            const node_record_t* node = find_node_record2(name.data());
            if (node == nullptr) {
                return refuse("slurm.conf has no node {} for NodeSet={}; write its lines again "
                              "with sslice config, and restart slurmctld",
                              name, set.name);
            }
            found.nodes.push_back(static_cast<int>(node->index));
            hosts.by_node_[node->index] = {&set, host};
            bit_set(found.bitmap.get(), node->index);
        }
        bit_or(hosts.all_.get(), found.bitmap.get());
    }
    return hosts;
}

const Hosts::OfSet& Hosts::of(const NodeSet& set) const {
    return sets_[static_cast<std::size_t>(&set - first_set_)];
}

std::span<const int> Hosts::nodes_of(const NodeSet& set) const {
    return of(set).nodes;
}

node_record_t& Hosts::node(const NodeSet& set, HostIndex host) const {
    return *node_record_table_ptr[of(set).nodes[host]];
}

Host Hosts::host_at(int node) const {
    return by_node_[static_cast<std::size_t>(node)];
}

std::vector<HostIndex> Hosts::listed(const NodeSet& set, bitstr_t* nodes) const {
    std::vector<HostIndex> hosts;
    if (nodes != nullptr && bit_overlap_any(nodes, all_of(set)) != 0) {
        for (HostIndex host = 0; const int node : nodes_of(set)) {
            if (bit_test(nodes, node) != 0) {
                hosts.push_back(host);
            }
            ++host;
        }
    }
    return hosts;
}

std::vector<bool> Hosts::flagged(const NodeSet& set, bitstr_t* nodes) const {
    if (bit_super_set(all_of(set), nodes) != 0) {
        return std::vector(set.hosts, true);
    }
    std::vector<bool> flags(set.hosts);
    for (auto flag = flags.begin(); const int node : nodes_of(set)) {
        if (bit_test(nodes, node) != 0) {
            *flag = true;
        }
        ++flag;
    }
    return flags;
}

} // namespace slices
