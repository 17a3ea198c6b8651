"""Where credentials are found, and what is sent for them."""

import base64
import json
import time
from urllib.parse import parse_qsl

import pytest
from servers import openssl

GCLOUD_FILE = "application_default_credentials.json"


@pytest.fixture(scope="module")
def private_key(tmp_path_factory):
    file = tmp_path_factory.mktemp("key") / "key.pem"
    openssl("genpkey", "-algorithm", "RSA", "-out", file)
    return file


def use_key(admin, google, pem):
    content = {
        "type": "service_account",
        "client_email": "slices@my-project.example",
        "private_key_id": "key-1",
        "private_key": pem,
        "token_uri": f"{google.url}/token/key",
    }
    admin.set(GOOGLE_APPLICATION_CREDENTIALS=admin.write("key.json", json.dumps(content)))


def log_in(admin, google, folder):
    secrets = dict.fromkeys(["client_id", "client_secret", "refresh_token"], "SECRET")
    content = {"type": "authorized_user", "token_uri": f"{google.url}/token/{folder}", **secrets}
    admin.write(f"{folder}/{GCLOUD_FILE}", json.dumps(content))


def decoded(part):
    assert not set(part) & set("+/=")
    return base64.urlsafe_b64decode(part + "==")


def test_each_source_gives_way_to_the_one_before_it(admin, google, private_key):
    def source():
        google.requests.clear()
        detail = admin.findings()[0]["detail"]
        (request,) = google.calls("/token")
        assert google.calls("/zones/")[0].headers["Authorization"] == "Bearer SECRET-1"
        return f"{request.path} {detail}"

    assert "/default/token the metadata server" in source()
    log_in(admin, google, "home/.config/gcloud")
    assert "the metadata server" in source(), "CLOUDSDK_CONFIG replaces the usual folder"
    admin.set(CLOUDSDK_CONFIG="")
    assert "/token/home/.config/gcloud the user credentials" in source()
    admin.set(CLOUDSDK_CONFIG=admin.folder / "gcloud")
    log_in(admin, google, "gcloud")
    assert "/token/gcloud the user credentials" in source()
    use_key(admin, google, private_key.read_text())
    assert "/token/key the key of slices@my-project.example" in source()


def test_a_key_signs_an_assertion_that_openssl_verifies(admin, google, private_key, tmp_path):
    use_key(admin, google, private_key.read_text())
    before = int(time.time())
    assert admin.failures() == []
    form = dict(parse_qsl(google.calls("/token")[0].body))
    assert form["grant_type"] == "urn:ietf:params:oauth:grant-type:jwt-bearer"
    header, claims, signature = form["assertion"].split(".")
    (tmp_path / "signature").write_bytes(decoded(signature))
    signed = admin.write("signed", f"{header}.{claims}")
    openssl(
        "dgst", "-sha256", "-prverify", private_key, "-signature", tmp_path / "signature", signed
    )
    assert json.loads(decoded(header)) == {"alg": "RS256", "typ": "JWT", "kid": "key-1"}
    claims = json.loads(decoded(claims))
    assert before <= claims["iat"] <= time.time()
    assert claims == {
        "iss": "slices@my-project.example",
        "scope": "https://www.googleapis.com/auth/cloud-platform",
        "aud": "https://oauth2.googleapis.com/token",
        "iat": claims["iat"],
        "exp": claims["iat"] + 3600,
    }


@pytest.mark.parametrize(
    "options",
    [["-algorithm", "ED25519"], ["-algorithm", "RSA", "-aes256", "-pass", "pass:phrase"]],
    ids=["another algorithm", "encrypted"],
)
def test_a_key_that_cannot_sign_is_refused(admin, google, options):
    use_key(admin, google, openssl("genpkey", *options).stdout.decode())
    assert "not an unencrypted RSA key" in admin.only_failure()
    assert google.requests == []


def test_credentials_that_cannot_be_used_end_the_search(admin, google):
    admin.write(f"gcloud/{GCLOUD_FILE}", '{"type": "external_account"}')
    assert f"{GCLOUD_FILE}: its type is neither" in admin.only_failure()
    log_in(admin, google, "gcloud")
    admin.set(GOOGLE_APPLICATION_CREDENTIALS=admin.folder / "absent.json")
    assert "absent.json: No such file" in admin.only_failure()
    admin.set(GOOGLE_APPLICATION_CREDENTIALS='{"private_key": "SECRET"}')
    assert "set the variable to the file's path" in admin.only_failure()
    assert google.requests == []


def test_a_401_gets_a_new_token_but_not_for_ever(admin, google):
    log_in(admin, google, "gcloud")
    google.script["/zones/"] = [(401, b"{}", {})]
    assert admin.failures() == []
    tokens = [call.headers["Authorization"] for call in google.calls("/zones/")]
    assert tokens == ["Bearer SECRET-1", "Bearer SECRET-2", "Bearer SECRET-2"]
    google.script["/zones/"] = [(401, b"{}", {})] * 10
    assert "HTTP 401" in admin.only_failure()
    assert len(google.script["/zones/"]) == 7
