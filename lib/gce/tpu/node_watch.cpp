#include "gce/tpu/node_watch.hpp"

namespace slices::gce {
namespace {

TpuNode read_node(const Json& node) {
    TpuNode result{.state = node["state"].text(),
                   .health = node["health"].text(),
                   .health_description = node["healthDescription"].text(),
                   .maintenance = read_window(node["upcomingMaintenance"])};
    for (const auto& endpoint : node["networkEndpoints"].elements()) {
        result.addresses.push_back(endpoint["ipAddress"].text());
    }
    return result;
}

} // namespace

Task<Result<>> NodeWatch::read(Listing& listing) {
    const Collection collection{
        Subject::tpu_nodes, "nodes", "nodes", std::string(tpu_page_size),
        "state,health,healthDescription,networkEndpoints/ipAddress,upcomingMaintenance"};
    auto& nodes = read_[listing.zone];
    nodes.clear();
    co_return co_await read_collection(services_, collection, listing, [&](const Json& node) {
        nodes[last_segment(node["name"].text())] = read_node(node);
    });
}

Interest NodeWatch::conclude(const Listing& listing) {
    const auto nodes = std::exchange(read_[listing.zone], {});
    Interest interest = Interest::none;
    requests_.for_each(listing.zone, [&](Holding& holding) {
        auto& slice = static_cast<QueuedSlice&>(holding);
        const auto node = nodes.find(slice.name());
        slice.observe_node(node == nodes.end() ? nullptr : &node->second, listing.began);
        interest = slice.watches_node() ? Interest::close : interest;
    });
    return interest;
}

} // namespace slices::gce
