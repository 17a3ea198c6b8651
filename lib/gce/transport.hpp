// The one way out of the process. Tests and simulations put their own cloud behind it.
#pragma once

#include "base/result.hpp"
#include "base/time.hpp"
#include "gce/loop.hpp"

#include <functional>
#include <string>
#include <vector>

namespace slices::gce {

struct HttpRequest {
    std::string method;
    std::string url;
    std::vector<std::string> headers; ///< "Name: value"
    std::string body;
    Duration time_limit{0};
    std::size_t reply_limit = 0; ///< Bytes, after decompression.
};

struct HttpReply {
    int status = 0;
    std::string body;
};

class Transport {
public:
    using Done = std::function<void(Result<HttpReply>)>;

    virtual ~Transport() = default;

    /// Returns at once, and calls `done` exactly once within the time limit. No reply, or one over
    /// the size limit, is a `transient` error: the server may have acted all the same.
    virtual void send(HttpRequest request, Done done) = 0;
};

Task<Result<HttpReply>> fetch(Loop& loop, Transport& transport, HttpRequest request);

} // namespace slices::gce
