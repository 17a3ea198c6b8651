#include "gce/auth/credentials.hpp"

#include "base/text.hpp"
#include "base/text_file.hpp"
#include "gce/auth/grant.hpp"
#include "json/json.hpp"

#include <cstdlib>

namespace slices::gce {
namespace {

constexpr std::size_t credentials_limit = std::size_t{64} << 10;

std::filesystem::path path_in(const char* variable) {
    const char* value = std::getenv(variable);
    return value != nullptr ? value : "";
}

/// Empty if there is none that we can see.
std::filesystem::path gcloud_credentials_path() {
    auto folder = path_in("CLOUDSDK_CONFIG");
    if (const auto home = path_in("HOME"); folder.empty() && !home.empty()) {
        folder = home / ".config/gcloud";
    }
    const auto file = folder / "application_default_credentials.json";
    std::error_code unseen;
    return !folder.empty() && std::filesystem::exists(file, unseen) ? file : "";
}

Result<CredentialsFile> read_credentials(const Json& content) {
    std::vector<std::string> missing;
    const auto field = [&](const char* name) {
        std::string value = content[name].text();
        if (value.empty()) {
            missing.emplace_back(name);
        }
        return value;
    };
    CredentialsFile file{.token_uri = content["token_uri"].text()};
    if (const std::string type = content["type"].text(); type == "service_account") {
        file.secret = ServiceAccountKey{field("client_email"), content["private_key_id"].text(),
                                        field("private_key")};
    } else if (type == "authorized_user") {
        file.secret = UserGrant{field("client_id"), field("client_secret"), field("refresh_token")};
    } else {
        return refuse("its type is neither service_account nor authorized_user");
    }
    if (!missing.empty()) {
        return refuse("it has no {}", either(missing));
    }
    if (file.token_uri.empty()) {
        file.token_uri = google_token_uri;
    } else if (!file.token_uri.starts_with("https://") && !file.token_uri.starts_with("http://")) {
        return refuse("its token_uri is not a URL");
    }
    return file;
}

} // namespace

Result<CredentialsFile> parse_credentials(std::string_view text, std::string_view path) {
    // The parser's own message would quote the text.
    const Json content = Json::parse(text).value_or(Json());
    auto file = content.is_object() ? read_credentials(content) : refuse("it is not a JSON object");
    if (!file) {
        return fail(ErrorKind::denied,
                    "cannot use the credentials in {}: {}; use a service account's JSON key, or "
                    "run `gcloud auth application-default login`",
                    printable(path), file.error().message);
    }
    file->path = printable(path);
    return file;
}

Result<Credentials> default_credentials() {
    const auto named = path_in("GOOGLE_APPLICATION_CREDENTIALS");
    // Some tools take the key itself in this variable, and a message about a path would quote it.
    if (named.native().find_first_of("{\n") != std::string::npos) {
        return fail(ErrorKind::denied, "GOOGLE_APPLICATION_CREDENTIALS seems to hold a key; put "
                                       "that in a file, and set the variable to the file's path");
    }
    const auto path = named.empty() ? gcloud_credentials_path() : named;
    if (path.empty()) {
        return Credentials();
    }
    const auto text = read_text_file(path, credentials_limit);
    if (!text) {
        return fail(ErrorKind::denied, "{}: {}",
                    named.empty() ? "gcloud's credentials" : "GOOGLE_APPLICATION_CREDENTIALS",
                    text.error().message);
    }
    return parse_credentials(*text, path.native());
}

} // namespace slices::gce
