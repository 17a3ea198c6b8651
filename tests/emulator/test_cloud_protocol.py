"""What all methods share: tokens, operations, request ids, outages and listings."""

import uuid

import pytest
from compute_client import (
    GROUPS,
    INSTANCES,
    LINK,
    POLICIES,
    TEMPLATES,
    Refused,
    lone_vm,
    policy,
    properties,
    until,
)


@pytest.fixture
def three_vms(api):
    api.do("POST", INSTANCES, lone_vm("web-2", labels={"tier": "web", "rank": "10"}))
    api.do("POST", INSTANCES, lone_vm("db-1", description="our data"))
    api.do("POST", INSTANCES, lone_vm("web-1", labels={"tier": "web", "rank": "9"}))


def test_token_expires(api, control):
    control.expire_tokens()
    with pytest.raises(Refused, match="^401 authError"):
        api.get(INSTANCES)
    assert api.send("GET", f"/compute/v1/projects/demo/{INSTANCES}")[0].status == 401
    api.log_in()
    assert api.names(INSTANCES) == []


def test_connection_is_kept_even_after_a_refusal(api):
    first = api.connection.sock
    with pytest.raises(Refused, match="^400 required"):
        api.call("POST", INSTANCES, {})
    api.get(INSTANCES)
    assert first is api.connection.sock is not None


@pytest.mark.parametrize("body, kind", [("{", "application/json"), ("{}", "text/plain")])
def test_body_must_be_json(api, body, kind):
    headers = {"Authorization": f"Bearer {api.token}", "Content-Type": kind}
    response, text = api.send("POST", f"/compute/v1/projects/demo/{POLICIES}", body, headers)
    assert response.status == 400 and "parseError" in text


def test_post_needs_a_length(api):
    api.connection.putrequest("POST", f"/compute/v1/projects/demo/{GROUPS}/s/listManagedInstances")
    api.connection.endheaders()
    assert api.connection.getresponse().status == 411


@pytest.mark.parametrize(
    "collection, body",
    [
        (TEMPLATES, {"name": "x", "properties": properties()}),
        (POLICIES, policy("x")),
        (INSTANCES, lone_vm("x")),
    ],
)
def test_operation_passes_through_each_status_in_the_scope_of_its_target(
    api, control, collection, body
):
    control.hold("operations", True)
    operation = api.call("POST", collection, body)
    assert (operation["status"], operation["targetLink"]) == ("PENDING", f"{LINK}{collection}/x")
    path = f"{collection.rpartition('/')[0]}/operations/{operation['name']}"
    until(lambda: api.get(path)["status"] == "RUNNING")
    control.hold("operations", False)
    assert api.wait(operation)["targetId"] == api.get(f"{collection}/x")["id"]


def test_wait_sometimes_returns_early(api, control):
    finished = api.do("POST", POLICIES, policy("first"))
    while control.stats()["calls"]["compute.regionOperations.wait"] % 4 != 3:
        api.wait(finished | {"status": "RUNNING"})
    control.hold("operations", True)
    link = api.call("POST", POLICIES, policy("second"))["selfLink"]
    assert api.call("POST", link.removeprefix(LINK) + "/wait")["status"] != "DONE"


def test_request_id_makes_a_lost_reply_harmless(api, control):
    request_id = str(uuid.uuid4())
    control.fail("compute.resourcePolicies.insert", 503, lose_reply=True)
    with pytest.raises(ConnectionError):
        api.call("POST", POLICIES, policy("p"), requestId=request_id)
    assert api.names(POLICIES) == ["p"]
    repeat = api.do("POST", POLICIES, policy("p"), requestId=request_id)
    assert repeat["clientOperationId"] == request_id
    with pytest.raises(Refused, match="^409 alreadyExists"):
        api.call("POST", POLICIES, policy("p"), requestId=str(uuid.uuid4()))


@pytest.mark.parametrize("request_id", ["first-try", str(uuid.UUID(int=0))])
def test_request_id_must_be_a_uuid(api, request_id):
    with pytest.raises(Refused, match="UUID"):
        api.call("POST", POLICIES, policy("p"), requestId=request_id)


@pytest.mark.parametrize("method", ["all", "compute.resourcePolicies.insert"])
def test_failed_calls_are_counted_and_not_carried_out(api, control, method):
    control.fail(method, 403, times=2)
    for _ in range(2):
        with pytest.raises(Refused, match="^403 rateLimitExceeded"):
            api.call("POST", POLICIES, policy("p"))
    api.call("POST", POLICIES, policy("p"))
    assert control.stats() == {"calls": {"compute.resourcePolicies.insert": 3}}


def test_pages_may_be_short_or_empty(api, control):
    for name in "abcde":
        api.call("POST", POLICIES, policy(name))
    assert [len(page["items"]) for page in api.pages(POLICIES, maxResults=3)] == [3, 2]
    control.page_size(2)
    sizes = [len(page["items"]) if "items" in page else None for page in api.pages(POLICIES)]
    assert sizes == [2, None, 1, 2]
    assert api.names(POLICIES) == list("abcde")


def test_deletion_between_pages_hides_nothing_else(api, three_vms):
    token = api.get(INSTANCES, maxResults=1)["nextPageToken"]
    api.do("DELETE", f"{INSTANCES}/db-1")
    assert [vm["name"] for vm in api.get(INSTANCES, pageToken=token)["items"]] == ["web-1", "web-2"]


def test_newest_first(api, three_vms):
    names = api.names(INSTANCES, orderBy="creationTimestamp desc", maxResults=2)
    assert names == ["web-1", "db-1", "web-2"]


def test_filters(api, three_vms):
    expected = {
        "labels.tier=web": ["web-1", "web-2"],
        "labels.tier != web": ["db-1"],
        "labels.tier:* AND name:*-2": ["web-2"],
        '(status = "RUNNING") (description = "our data")': ["db-1"],
        "labels.tier=web AND name=web-1 OR name=db-1": ["web-1"],
        "labels.rank > 9": ["web-2"],
        "scheduling.automaticRestart = false": [],
        "name eq web": [],
        "name eq '(web|db)-1'": ["db-1", "web-1"],
        "(name eq web-.*) (name ne .*1)": ["web-2"],
    }
    assert {text: api.names(INSTANCES, filter=text) for text in expected} == expected


def test_fields_select_and_drop_the_page_token_unless_named(api, three_vms):
    page = api.get(INSTANCES, maxResults=2, fields="items(name,labels/tier),items/status")
    assert page == {
        "items": [
            {"name": "db-1", "status": "RUNNING"},
            {"name": "web-1", "status": "RUNNING", "labels": {"tier": "web"}},
        ]
    }


def test_aggregated_list_groups_by_zone_and_warns_of_empty_ones(api):
    for zone, name in (("zones/us-east5-a", "a"), ("zones/us-central1-ai1a", "b")):
        api.do("POST", f"{zone}/instances", lone_vm(name, zone=zone))
    fields = "items/*(instances/name,warning/code)"
    assert api.get("aggregated/instances", fields=fields)["items"] == {
        "zones/us-east5-a": {"instances": [{"name": "a"}]},
        "zones/us-central1-ai1a": {"instances": [{"name": "b"}]},
        "zones/us-west1-a": {"warning": {"code": "NO_RESULTS_ON_PAGE"}},
    }


@pytest.mark.parametrize(
    "path, query",
    [
        (INSTANCES, dict(maxResults=501)),
        (INSTANCES, dict(pageToken="a b")),
        (INSTANCES, dict(pageSize=5)),
        (INSTANCES, dict(orderBy="status")),
        (INSTANCES, dict(fields="items(name")),
        (INSTANCES, dict(fields="items,")),
        (INSTANCES, dict(filter="name =")),
        (INSTANCES, dict(filter="(name = a")),
        (INSTANCES, dict(filter="name eq a AND status = RUNNING")),
        (INSTANCES, dict(filter="(status = RUNNING) (name eq a)")),
        (GROUPS, dict(filter="labels.tier = web")),
        ("zones/us-east5/instances", {}),
    ],
)
def test_bad_listing_is_refused(api, path, query):
    with pytest.raises(Refused, match="^400 invalid"):
        api.get(path, **query)
