#include "gce/transport.hpp"

#include <memory>

namespace slices::gce {

Task<Result<HttpReply>> fetch(Loop& loop, Transport& transport, HttpRequest request) {
    // Shared, because the transport may outlive this task.
    const auto slot = std::make_shared<std::optional<Result<HttpReply>>>();
    transport.send(std::move(request),
                   [slot](Result<HttpReply> reply) { slot->emplace(std::move(reply)); });
    co_await loop.until([&] { return slot->has_value(); });
    co_return std::move(**slot);
}

} // namespace slices::gce
