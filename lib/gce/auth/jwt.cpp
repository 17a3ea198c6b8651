#include "gce/auth/jwt.hpp"

#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/pem.h>

#include <algorithm>
#include <memory>

namespace slices::gce {
namespace {

template <typename T, auto release>
using Owned = std::unique_ptr<T, std::integral_constant<decltype(release), release>>;

const unsigned char* bytes_of(std::string_view text) {
    return reinterpret_cast<const unsigned char*>(text.data());
}

std::string base64_url(std::string_view bytes) {
    std::string text((bytes.size() + 2) / 3 * 4 + 1, '\0');
    text.resize(EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()), bytes_of(bytes),
                                static_cast<int>(bytes.size())));
    std::ranges::replace(text, '+', '-');
    std::ranges::replace(text, '/', '_');
    std::erase(text, '=');
    return text;
}

/// Without this, OpenSSL would ask on the terminal.
int no_passphrase(char*, int, int, void*) {
    return -1;
}

std::optional<std::string> rs256(std::string_view message, std::string_view pem) {
    const Owned<BIO, BIO_free> source(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())));
    const Owned<EVP_PKEY, EVP_PKEY_free> key(
        source ? PEM_read_bio_PrivateKey(source.get(), nullptr, no_passphrase, nullptr) : nullptr);
    const Owned<EVP_MD_CTX, EVP_MD_CTX_free> context(EVP_MD_CTX_new());
    if (!key || !context || EVP_PKEY_base_id(key.get()) != EVP_PKEY_RSA) {
        return std::nullopt;
    }
    std::string signature(EVP_PKEY_size(key.get()), '\0');
    std::size_t size = signature.size();
    if (EVP_DigestSignInit(context.get(), nullptr, EVP_sha256(), nullptr, key.get()) != 1 ||
        EVP_DigestSign(context.get(), reinterpret_cast<unsigned char*>(signature.data()), &size,
                       bytes_of(message), message.size()) != 1) {
        return std::nullopt;
    }
    signature.resize(size);
    return signature;
}

} // namespace

Result<std::string> signed_jwt(const Json& claims, std::string_view private_key,
                               std::string_view key_id) {
    Json header = Json::object({{"alg", "RS256"}, {"typ", "JWT"}});
    if (!key_id.empty()) {
        header.set("kid", key_id);
    }
    const std::string message = base64_url(header.compact()) + '.' + base64_url(claims.compact());
    const auto signature = rs256(message, private_key);
    ERR_clear_error(); // libcurl would take what is left in this thread's queue for its own.
    if (!signature) {
        return fail(ErrorKind::denied, "its private_key is not an unencrypted RSA key in PEM");
    }
    return message + '.' + base64_url(*signature);
}

} // namespace slices::gce
