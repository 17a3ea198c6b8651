#pragma once

#include "placement/pool.hpp"

#include <span>
#include <vector>

#include "common/slurmctld.hpp"

namespace slices {

/// What our nodes' names begin with.
std::string own_cluster();

/// Which of Slurm's nodes is which host of which node set.
class Hosts {
public:
    /// Fails if slurm.conf lacks any. `config` must outlive the result.
    static Result<Hosts> find(const Config& config);

    /// Slurm's indexes, by host.
    [[nodiscard]] std::span<const int> nodes_of(const NodeSet& set) const;
    [[nodiscard]] node_record_t& node(const NodeSet& set, HostIndex host) const;
    /// Its set is null for a node that is not ours.
    [[nodiscard]] Host host_at(int node) const;

    [[nodiscard]] bitstr_t* all() const { return all_.get(); }
    [[nodiscard]] bitstr_t* all_of(const NodeSet& set) const { return of(set).bitmap.get(); }
    /// The set's hosts that are among `nodes`, which may be null.
    [[nodiscard]] std::vector<HostIndex> listed(const NodeSet& set, bitstr_t* nodes) const;
    /// The same, by host.
    [[nodiscard]] std::vector<bool> flagged(const NodeSet& set, bitstr_t* nodes) const;

private:
    struct OfSet {
        std::vector<int> nodes;
        Bitmap bitmap;
    };

    [[nodiscard]] const OfSet& of(const NodeSet& set) const;

    const NodeSet* first_set_ = nullptr;
    std::vector<OfSet> sets_;
    std::vector<Host> by_node_;
    Bitmap all_;
};

} // namespace slices
