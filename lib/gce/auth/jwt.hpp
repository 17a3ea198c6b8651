#pragma once

#include "json/json.hpp"

namespace slices::gce {

/// A JSON Web Token with these claims, signed by RS256 with an unencrypted RSA key in PEM.
Result<std::string> signed_jwt(const Json& claims, std::string_view private_key,
                               std::string_view key_id);

} // namespace slices::gce
