#include "gce/auth/token_source.hpp"

#include "gce/errors.hpp"
#include "json/json.hpp"

#include <algorithm>

namespace slices::gce {
namespace {

using namespace std::chrono_literals;

constexpr Duration renewal_margin = 225s;
constexpr Duration after_failed_renewal = 15s;

bool fits_a_header(std::string_view token) {
    return !token.empty() &&
           std::all_of(token.begin(), token.end(), [](char c) { return c > ' ' && c <= '~'; });
}

} // namespace

TokenSource::TokenSource(Loop& loop, Transport& transport, std::string metadata_host)
    : loop_(loop), transport_(transport), host_(std::move(metadata_host)) {}

Task<Result<std::string>> TokenSource::token() {
    if (loop_.now() >= renew_at_ && !renewing_) {
        renewing_ = true;
        last_renewal_ = co_await renew();
        renewing_ = false;
        if (!last_renewal_) {
            renew_at_ = std::min(expires_at_, loop_.now() + after_failed_renewal);
        }
    }
    co_await loop_.until([this] { return !renewing_ || loop_.now() < expires_at_; });
    if (loop_.now() >= expires_at_ && !last_renewal_) {
        co_return pass_on(last_renewal_);
    }
    co_return token_;
}

void TokenSource::reject(const std::string& token) {
    if (token == token_) {
        renew_at_ = expires_at_ = loop_.now();
    }
}

Task<Result<>> TokenSource::renew() {
    const HttpRequest request{
        .method = "GET",
        .url = "http://" + host_ + "/computeMetadata/v1/instance/service-accounts/default/token",
        .headers = {"Metadata-Flavor: Google"},
        .time_limit = 10s,
        .reply_limit = std::size_t{64} << 10,
    };
    const std::string failure = "no token from the metadata server at " + host_;
    const auto reply = co_await fetch(loop_, transport_, request);
    if (!reply) {
        co_return fail(ErrorKind::transient, "{}: {}", failure, reply.error().message);
    }
    if (reply->status != 200) {
        if (kind_of_status(reply->status) == ErrorKind::transient) {
            co_return fail(ErrorKind::transient, "{}: HTTP {}", failure, reply->status);
        }
        co_return fail(ErrorKind::denied, "{}: HTTP {}; give this VM a service account", failure,
                       reply->status);
    }
    const Json grant = Json::parse(reply->body).value_or(Json());
    if (!fits_a_header(grant["access_token"].text())) {
        co_return fail(ErrorKind::transient, "{}: its reply holds none", failure);
    }
    // The server caches tokens, so this one may have little time left.
    const Duration life =
        Seconds(std::clamp<std::int64_t>(grant["expires_in"].integer(), 1, 86400));
    token_ = grant["access_token"].text();
    expires_at_ = loop_.now() + life;
    renew_at_ = expires_at_ - std::min(renewal_margin, life / 2);
    co_return Result<>();
}

} // namespace slices::gce
