// Whether a thing that exists in Google Cloud would work for the set that names it. Each refusal
// gives the cause and the way out.
#pragma once

#include "config/config.hpp"
#include "gce/api/reservation.hpp"

namespace slices::gce {

/// What node sets and login sets have in common.
struct VmSet {
    std::string title; ///< "NodeSet=e"
    const VmSettings* vm = nullptr;
    std::vector<std::string> zones;
    bool has_tpus = false;
    bool uses_tpu_api = false;
    const MachineType* machine = nullptr; ///< Null if the catalog lacks a login set's.
};

std::vector<VmSet> vm_sets_of(const Config& config);

/// On success, describes what the reservation holds.
Result<std::string> check_reservation(const Reservation& reservation, const NodeSet& set);
Result<> check_image(const Json& image, const VmSet& set);
/// For a network that is named without a subnetwork.
Result<> check_network(const Json& network);
Result<> check_rdma_network(const Json& network, const NodeSet& set);
/// `network` is the setting that stands beside it.
Result<> check_subnetwork(const Json& subnetwork, std::string_view network);
/// For the subnetwork of the set's first interface.
Result<> check_google_access(const Json& subnetwork, const VmSet& set);

} // namespace slices::gce
