"""What a VM or a controller needs to get started: metadata, secrets and tokens."""

import base64
import json
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

import pytest
from compute_client import INSTANCES, Refused, lone_vm, until

EMAIL = "sliced@demo.iam.gserviceaccount.com"
USER = dict(client_id="gcloud", client_secret="s3cret", refresh_token="1//r")


@pytest.fixture
def vm(api, inside):
    api.do("POST", INSTANCES, lone_vm("vm", metadata={"items": [{"key": "a-b", "value": "1"}]}))
    return inside("vm")


@pytest.fixture(scope="module")
def key(tmp_path_factory):
    if not shutil.which("openssl"):
        pytest.skip("needs the openssl command")
    file = tmp_path_factory.mktemp("key") / "key.pem"
    openssl("genpkey", "-algorithm", "RSA", "-out", file)
    return file


def openssl(*words, **options):
    return subprocess.run(["openssl", *words], check=True, capture_output=True, **options).stdout


def encoded(data):
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


def signed_grant(key, tamper=b"", **changes):
    now = int(time.time())
    claims = {
        "iss": EMAIL,
        "aud": "https://oauth2.googleapis.com/token",
        "scope": "https://www.googleapis.com/auth/cloud-platform",
        "iat": now,
        "exp": now + 3600,
    }
    parts = {"alg": "RS256", "typ": "JWT"}, claims | changes
    text = ".".join(encoded(json.dumps(part).encode()) for part in parts)
    signature = openssl("dgst", "-sha256", "-sign", key, input=text.encode() + tamper)
    grant = "urn:ietf:params:oauth:grant-type:jwt-bearer"
    return dict(grant_type=grant, assertion=f"{text}.{encoded(signature)}")


def trade(api, form):
    headers = {"Content-Type": "application/x-www-form-urlencoded"}
    return json.loads(api.send("POST", "/oauth2/token", urlencode(form), headers)[1])


def test_metadata_has_folders_and_json(vm):
    assert {"attributes/", "name", "zone"} <= set(vm.metadata("")[1].splitlines())
    assert vm.metadata("attributes/")[1] == "a-b\n"
    assert vm.metadata("name?alt=json")[1] == '"vm"'
    whole = json.loads(vm.metadata("?recursive=true")[1])
    assert (whole["attributes"], whole["maintenanceEvent"]) == ({"a-b": "1"}, "NONE")
    assert whole["networkInterfaces"] == [{"ip": "127.200.0.10"}]
    url = "/computeMetadata/v1/project/project-id"
    assert vm.send("GET", url, headers={"Metadata-Flavor": "Google"})[1] == "demo"
    for missing in "upcoming-maintenance", "attributes/none", "name/":
        assert vm.metadata(missing)[0].status == 404


def test_long_poll_ends_with_its_timeout_or_when_a_window_draws_near(vm, control):
    response, value = vm.metadata("maintenance-event?wait_for_change=true&timeout_sec=0")
    assert value == "NONE"
    control.window("vm", 3600.05)
    key = f"maintenance-event?wait_for_change=true&last_etag={response.getheader('ETag')}"
    assert vm.metadata(key)[1] == "TERMINATE_ON_HOST_MAINTENANCE"


def test_new_metadata_needs_the_fingerprint_and_reaches_the_vm_that_waits(api, vm, control):
    etag = vm.metadata("attributes/")[0].getheader("ETag")
    fingerprint = api.get(f"{INSTANCES}/vm")["metadata"]["fingerprint"]
    body = {"fingerprint": fingerprint, "items": [{"key": "nodes", "value": "gpu-7"}]}
    with ThreadPoolExecutor() as pool:
        change = pool.submit(vm.metadata, f"attributes/?wait_for_change=true&last_etag={etag}")
        api.do("POST", f"{INSTANCES}/vm/setMetadata", body)
        assert change.result()[1] == "nodes\n"
    assert control.list()["instances"][0]["node"] == "gpu-7"
    with pytest.raises(Refused, match="^412"):
        api.call("POST", f"{INSTANCES}/vm/setMetadata", body)


def test_metadata_server_can_be_failed(vm, control):
    control.fail("metadata", 503)
    assert [vm.metadata("name")[0].status for _ in range(2)] == [503, 200]


def test_secret_is_read_by_version_with_a_token(api, control):
    api.root = "/secretmanager/v1/projects/demo/secrets/"
    control.secret("projects/other/secrets/key", b"theirs")
    with pytest.raises(Refused, match="^404 NOT_FOUND"):
        api.get("key/versions/latest:access")
    control.secret("key", b"123456789")
    control.secret("key", b"\0\xff")
    assert api.get("key/versions/1:access")["payload"]["dataCrc32c"] == str(0xE3069283)
    assert base64.b64decode(api.get("key/versions/latest:access")["payload"]["data"]) == b"\0\xff"
    control.expire_tokens()
    with pytest.raises(Refused, match="^401 UNAUTHENTICATED"):
        api.get("key/versions/1:access")


def test_signed_jwt_buys_a_token(api, control, key):
    assert trade(api, signed_grant(key))["error"] == "invalid_grant"
    control.add_key(EMAIL, openssl("pkey", "-pubout", "-in", key).decode())
    api.token = trade(api, signed_grant(key))["access_token"]
    assert api.names(INSTANCES) == []
    for cause, changes in {
        "Signature": dict(tamper=b"x"),
        "audience": dict(aud="someone else"),
        "an hour at most": dict(iat=0),
        "scope": dict(scope="email"),
    }.items():
        assert cause in trade(api, signed_grant(key, **changes))["error_description"]


def test_refresh_token_buys_a_token(api, control):
    control.add_user(**USER)
    form = dict(USER, grant_type="refresh_token")
    assert trade(api, form)["expires_in"] == 3599
    assert trade(api, form | {"client_secret": "guess"})["error"] == "invalid_client"
    assert trade(api, form | {"refresh_token": "old"})["error"] == "invalid_grant"
    assert control.stats()["calls"] == {"oauth2.token": 3}


def test_short_lived_token_runs_out(api, control):
    def is_refused():
        headers = {"Authorization": f"Bearer {api.token}"}
        return api.send("GET", api.root + INSTANCES, headers=headers)[0].status == 401

    control.token_life(1)
    api.log_in()
    assert until(is_refused)
