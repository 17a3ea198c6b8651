// The input is a credentials file, and also the token server's reply.
#include "gce/auth/grant.hpp"
#include "targets.hpp"

using namespace slices;
using namespace slices::gce;

void fuzz::credentials(std::string_view input) {
    const auto require_discreet = [](const auto& result) {
        const std::string message = result ? "" : result.error().message;
        require_printable(message);
        require(message.find("SECRET") == std::string::npos, "no secret is quoted", message);
    };
    const auto file = parse_credentials(input, "f");
    require_discreet(file);
    const Credentials found = file ? Credentials(*file) : Credentials();
    require_printable(describe(found, "metadata.invalid"));
    require_discreet(grant_request(found, "metadata.invalid", Time()));
    for (const int status : {200, 400, 503}) {
        const auto grant = read_grant(found, HttpReply{status, std::string(input)});
        require_discreet(grant);
        require(!grant || grant->token.find_first_of("\r\n") == std::string::npos,
                "a token cannot start another header");
    }
}
