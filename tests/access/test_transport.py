"""TLS, proxies and the limits on a reply, against servers on loopback."""

import base64
import gzip

import pytest
from servers import Google, Proxy, openssl


def self_signed(folder, name):
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    options = "-x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=test -days 2"
    names = f"subjectAltName={name}"
    openssl("req", *options.split(), "-addext", names, "-out", certificate, "-keyout", key)
    return certificate, key


@pytest.fixture
def secure(admin, tmp_path):
    """The APIs, behind TLS that the admin trusts."""
    identity = self_signed(tmp_path, "IP:127.0.0.1")
    with Google(identity) as server:
        admin.use_apis_at(server.url)
        admin.set(SSL_CERT_FILE=identity[0])
        yield server


@pytest.fixture
def proxy(admin, secure):
    with Proxy(secure) as server:
        url = f"http://user:SECRET@{server.host}"
        admin.set(https_proxy=url, http_proxy=url, all_proxy=url)
        yield server


def test_a_server_gets_a_token_only_if_its_certificate_is_trusted(admin, secure):
    assert admin.failures() == []
    assert secure.requests[0].headers["Authorization"] == "Bearer SECRET-1"
    secure.requests.clear()
    admin.set(SSL_CERT_FILE="")
    assert "certificate" in admin.only_failure()
    assert secure.requests == []


def test_a_trusted_certificate_for_another_name_is_refused(admin, tmp_path):
    identity = self_signed(tmp_path, "DNS:other.invalid")
    with Google(identity) as server:
        admin.use_apis_at(server.url)
        admin.set(SSL_CERT_FILE=identity[0])
        assert "subject name" in admin.only_failure()
        assert server.requests == []


def test_https_goes_through_the_proxy_and_the_metadata_server_does_not(
    admin, google, secure, proxy
):
    assert admin.failures() == []
    assert len(google.calls("/token")) == 1
    assert [request.path for request in proxy.requests] == [secure.host] * len(secure.requests)
    headers = proxy.requests[0].headers
    assert headers["Proxy-Authorization"] == "Basic " + base64.b64encode(b"user:SECRET").decode()
    assert "Authorization" not in headers


def test_tls_is_verified_through_a_proxy_too(admin, secure, proxy):
    admin.set(SSL_CERT_FILE="")
    assert "certificate" in admin.only_failure()
    assert proxy.requests and not secure.requests


def test_no_proxy_is_obeyed(admin, secure, proxy):
    admin.set(no_proxy="127.0.0.1")
    assert admin.failures() == []
    assert secure.requests and not proxy.requests


def test_the_password_of_a_misspelt_proxy_is_not_quoted(admin, secure, proxy):
    admin.set(https_proxy=f"htp://user:SECRET@{proxy.host}")
    assert "no reply" in admin.only_failure()
    assert not secure.requests


def test_a_redirection_is_not_followed(admin, google):
    google.script["/zones/"] = [(302, b"", {"Location": f"{google.url}/elsewhere"})] * 10
    assert "HTTP 302" in admin.only_failure()
    assert not google.calls("/elsewhere")


@pytest.mark.parametrize(
    "body, headers, cause",
    [
        (b" " * 70_000, {}, "longer than 65536 bytes"),
        (gzip.compress(b" " * 1_000_000), {"Content-Encoding": "gzip"}, "longer than 65536 bytes"),
        (b"{}", {f"X-{n}": "x" * 1000 for n in range(270)}, "headers are over 262144 bytes"),
    ],
    ids=["plain", "compressed", "headers"],
)
def test_a_reply_that_is_too_long_is_cut_off(admin, google, body, headers, cause):
    google.script["/token"] = [(200, body, headers)]
    assert cause in admin.only_failure()
