// Lists a zone's TPU nodes for the queued resources that have made one.
#pragma once

#include "gce/roster.hpp"
#include "gce/tpu/queued_slice.hpp"

namespace slices::gce {

class NodeWatch final : public Lister {
public:
    /// `requests` holds only `QueuedSlice`s.
    NodeWatch(Services& services, Roster& requests) : services_(services), requests_(requests) {}

    Task<Result<>> read(Listing& listing) override;
    Interest conclude(const Listing& listing) override;

private:
    Services& services_;
    Roster& requests_;
    std::map<std::string, std::unordered_map<std::string, TpuNode>> read_; ///< By zone and name.
};

} // namespace slices::gce
