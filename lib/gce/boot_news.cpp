#include "gce/boot_news.hpp"

#include "gce/errors.hpp"

#include <algorithm>

namespace slices::gce {
namespace {

/// It goes into the records of nodes and jobs, and Google would keep 256 KiB.
constexpr std::size_t longest_news = 300;

std::string guest_attribute(const Json& attributes, std::string_view key) {
    for (const Json& entry : attributes["queryValue"]["items"].elements()) {
        if (entry["namespace"].text() == "slices" && entry["key"].text() == key) {
            std::string text = entry["value"].text().substr(0, longest_news);
            std::ranges::replace_if(
                text, [](unsigned char byte) { return byte < ' ' || byte > '~'; }, '?');
            return text;
        }
    }
    return {};
}

Task<Result<Json>> attributes_of_vm(Api& api, const CloudSlice& slice, const std::string& host) {
    const Path vm{zone_scope(slice.zone), instances, host};
    return api.inquire(vm.text() + "/getGuestAttributes", "queryPath=" + escaped("slices/"),
                       Json());
}

Task<Result<Json>> attributes_of_worker(const Services& services, const CloudSlice& slice,
                                        const std::string& host) {
    const Path node{tpu_dialect.scope(slice.zone), "nodes",
                    group_name(services.cluster, slice.id, slice.attempt)};
    const auto worker = std::ranges::find(slice.hosts, host) - slice.hosts.begin();
    const Json body = Json::object({{"workerIds", Json::array({std::to_string(worker)})}});
    const auto reply = co_await services.tpu.inquire(node.text() + ":getGuestAttributes", "", body);
    co_return reply.map([](const Json& all) {
        const auto workers = all["guestAttributes"].elements();
        return workers.empty() ? Json() : workers.front();
    });
}

} // namespace

Task<Result<BootNews>> read_boot_news(const Services& services, Subject subject,
                                      const CloudSlice& slice, const std::string& host) {
    Result<Json> attributes;
    if (subject == Subject::tpu_requests) {
        attributes = co_await attributes_of_worker(services, slice, host);
    } else {
        attributes = co_await attributes_of_vm(services.compute, slice, host);
    }
    if (!attributes && !failed_as(attributes, ErrorKind::not_found)) {
        co_return pass_on(attributes);
    }
    const Json said = attributes.value_or(Json());
    co_return BootNews{slice.attempt, host, guest_attribute(said, "step"),
                       guest_attribute(said, "failure")};
}

} // namespace slices::gce
