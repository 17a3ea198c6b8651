"""Slices of v3, v4 and v5e, and twisted ones of v5p, which the Cloud TPU API makes."""

import pytest
from gce_rig import ZONE, batch, order

V4 = order(layout="v4=2x2x2", hosts=2)
REQUESTS = "tpu.projects.locations.queuedResources"


def only(cloud, collection):
    (resource,) = cloud.tpu_api("GET", collection)[collection]
    return resource


@pytest.mark.parametrize(
    "layout, hosts, topology",
    [
        ("v3-8", 1, "2x2"),
        ("v3=4x8", 8, "4x8"),
        ("v4=4x4x8,twisted=yes", 32, "4x4x8_twisted"),
        ("v5p=4x4x8,twisted=yes", 32, "4x4x8_twisted"),
        ("v5e-1", 1, "1x1"),
        ("v5e-8", 1, "2x4"),
        ("v5e=4x4", 4, "4x4"),
    ],
)
def test_one_call_makes_a_slice_and_one_deletes_it(cloud, driver, layout, hosts, topology):
    (made,) = driver.make(order(layout=layout, hosts=hosts))
    node = only(cloud, "nodes")
    assert node["acceleratorConfig"]["topology"] == topology
    assert made["addresses"] == [each["ipAddress"] for each in node["networkEndpoints"]]
    driver.remove("a")
    assert cloud.mutations() == {"queuedResources.create": 1, "queuedResources.delete": 1}
    assert cloud.spending() == []


def test_settings_reach_the_node(cloud, driver):
    settings = {"nics": ["storage"], "public": True, "tags": ["hpc"], "account": "a@b.invalid"}
    driver.make(V4 | settings | {"script": "echo hello"})
    node = only(cloud, "nodes")
    assert [bool(nic.get("enableExternalIps")) for nic in node["networkConfigs"]] == [True, False]
    assert (node["tags"], node["serviceAccount"]["email"]) == (["hpc"], "a@b.invalid")
    assert "echo hello" in node["metadata"].values() and node["labels"]["team"] == "ml"


def test_spot_and_a_shared_reservation(cloud, driver):
    driver.make(V4 | {"layout": "v4=2x2x2,capacity=spot"})
    assert "spot" in only(cloud, "queuedResources")
    driver.remove("a")
    shared = {"reservation": "projects/lender/reservations/big"}
    driver.make(V4 | shared | {"id": "b", "layout": "v4=2x2x2,capacity=reservation"})
    name = only(cloud, "queuedResources")["reservationName"]
    assert name == f"projects/lender/locations/{ZONE}/reservations/big"


@pytest.mark.parametrize(
    "layout, hosts, cause",
    [
        ("v4=2x2x2,capacity=flex-start", 2, "no flex-start"),
        ("v5e=2x4", 2, "only on ct5lp-hightpu-8t"),
    ],
)
def test_what_cannot_be_made_as_asked_is_refused(cloud, driver, layout, hosts, cause):
    problem = driver.tell(create=[order(layout=layout, hosts=hosts)])["slices"]["a"]["problem"]
    assert problem["kind"] == "invalid" and cause in problem["message"]
    driver.remove("a")
    assert not cloud.mutations()


@pytest.mark.parametrize("state", ["HIDDEN", "REIMAGING", "UNKNOWN"])
def test_a_node_in_any_state_but_ready_is_broken(cloud, driver, state):
    driver.make(V4)
    cloud.status(cloud.names("tpuNodes")[0], state)
    assert state in driver.reaches("broken")["problem"]["message"]


def test_a_dead_queued_resource_is_found_and_can_be_swept(cloud, start):
    first = start()
    first.make(V4 | {"layout": "v4=2x2x2,capacity=spot"})
    first.kill()
    cloud.fault("preempt", cloud.names("instances")[0])
    second = start()
    assert second.listed()["a"]["phase"] == "broken"
    second.remove("a")
    assert cloud.spending() == []


def test_a_project_without_such_node_sets_needs_no_such_api(cloud, start):
    cloud.fail(f"{REQUESTS}.list", 403, times=1000, reason="accessNotConfigured")
    driver = start()
    driver.make(order(), batch("b", first=4))
    assert (cloud.calls()["queuedResources.list"], driver.notices) == (1, [])


def test_an_api_that_is_off_refuses_its_own_orders_only(cloud, start):
    for verb in ("list", "create"):
        cloud.fail(f"{REQUESTS}.{verb}", 403, times=1000, reason="accessNotConfigured")
    driver = start(tpu_zones=[ZONE])
    driver.tell(create=[V4])
    assert "HTTP 403" in driver.reaches("refused")["problem"]["message"]
    driver.make(order("b", first=2))
    driver.remove("a")


@pytest.mark.parametrize("method", [f"{REQUESTS}.list", "tpu.projects.locations.nodes.list"])
def test_a_zone_that_may_not_be_listed_is_named_and_holds_up_nothing_else(cloud, start, method):
    first = start()
    first.make(V4, order("b", first=2))
    first.kill()
    cloud.fail(method, 403, times=1000, reason="forbidden")

    second = start(tpu_zones=[ZONE])
    view = second.until(lambda view: view["listed"])
    assert (view["unlisted"], view["trouble"]["kind"]) == ([ZONE], "denied")
    assert view["slices"]["b"]["phase"] == "active"

    cloud.mend(method)
    view = second.until(lambda view: not view["unlisted"])
    assert view["slices"]["a"]["phase"] == "active"
