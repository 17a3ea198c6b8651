"""Lost VMs, lack of room, failing calls and restarts."""

import pytest
from gce_rig import OTHER_ZONE, ZONE, eventually, order

GROUPS = "compute.instanceGroupManagers"
STEPS = [
    "compute.instanceTemplates.insert",
    "compute.resourcePolicies.insert",
    f"{GROUPS}.insert",
    f"{GROUPS}.createInstances",
]
SIZES = [("v5p=2x2x4", 4), ("v5p=2x2x1", 1)]


def census(cloud):
    return [len(cloud.names(kind)) for kind in ("templates", "policies", "groups", "instances")]


@pytest.mark.parametrize(
    "fault, cause",
    [
        ("delete", "VM lab-set-2 was deleted"),
        ("shutdown", "VM lab-set-2 was stopped"),
        ("crash", "in repair"),
        ("interconnect", "every VM is running; the slice is FAILED"),
    ],
)
def test_a_fault_breaks_the_slice_and_is_named(cloud, driver, fault, cause):
    driver.make(order(), order("b", first=4))
    cloud.repair_time(600)
    cloud.fault(fault, "lab-set-2")
    driver.until(lambda view: cause in str(view["slices"]["a"]["problem"]))
    assert driver.tell()["slices"]["a"]["phase"] == "broken"
    driver.remove("a")
    assert cloud.names("instances") == order(first=4)["hosts"]


@pytest.mark.parametrize("layout, hosts", SIZES)
def test_a_slice_preempted_while_we_were_down_is_found_broken(cloud, start, layout, hosts):
    first = start()
    first.make(order(layout=f"{layout},capacity=spot", hosts=hosts))
    first.kill()
    cloud.fault("preempt", "lab-set-0")
    second = start()
    second.reaches("broken")
    second.until(lambda view: "preempted" in view["slices"]["a"]["problem"]["message"])


def test_a_group_deleted_by_someone_else_leaves_the_view(cloud, driver):
    driver.make(order())
    cloud.api("DELETE", f"zones/{ZONE}/instanceGroupManagers/{cloud.names('groups')[0]}")
    driver.until(lambda view: not view["slices"])


@pytest.mark.parametrize("layout, hosts", SIZES)
def test_a_stockout_is_waited_out(cloud, driver, layout, hosts):
    cloud.stockout(ZONE, True)
    driver.tell(create=[order(layout=layout, hosts=hosts)])
    assert driver.reaches("waiting")["problem"]["kind"] == "stockout"
    cloud.stockout(ZONE, False)
    assert driver.reaches("active")["problem"] is None


def test_a_slice_that_waits_for_quota_can_be_withdrawn_and_tried_elsewhere(cloud, driver):
    cloud.quota("chips", 12)
    driver.tell(create=[order()])
    problem = driver.reaches("waiting")["problem"]
    assert problem["kind"] == "quota" and "12" in problem["message"]
    driver.remove("a")
    cloud.quota("chips", None)
    assert cloud.names("instances") == []
    (made,) = driver.make(order(attempt=1, zone=OTHER_ZONE))
    assert (made["attempt"], made["zone"]) == (1, OTHER_ZONE)


@pytest.mark.parametrize("method", [*STEPS, f"{GROUPS}.delete"])
def test_a_lost_reply_makes_nothing_twice(cloud, driver, method):
    cloud.fail(method, 0, times=3, lose_reply=True)
    driver.make(order())
    assert census(cloud) == [1, 1, 1, 4]
    driver.remove("a")
    assert census(cloud) == [1, 1, 0, 0]


@pytest.mark.parametrize("status, reason", [(429, None), (503, None), (403, "rateLimitExceeded")])
def test_passing_faults_are_outlasted(cloud, driver, status, reason):
    for method in [*STEPS, f"{GROUPS}.list"]:
        cloud.fail(method, status, times=2, reason=reason)
    driver.make(order())
    assert census(cloud) == [1, 1, 1, 4]
    driver.reports(f"HTTP {status}")


def test_an_expired_token_is_replaced_in_silence(cloud, driver):
    cloud.expire_tokens()
    driver.make(order())
    assert driver.notices == []


@pytest.mark.parametrize("method", STEPS)
def test_a_denied_order_is_refused_and_leaves_nothing(cloud, start, method):
    driver = start(retention=0)
    cloud.fail(method, 403, reason="forbidden")
    driver.tell(create=[order()])
    assert driver.reaches("refused")["problem"]["kind"] == "denied"
    driver.remove("a")
    eventually(lambda: census(cloud) == [0, 0, 0, 0], cloud.list)


def test_a_400_on_delete_means_not_yet(cloud, driver):
    driver.make(order())
    cloud.fail(f"{GROUPS}.delete", 400, times=2)
    driver.remove("a")
    assert cloud.names("groups") == []


def test_a_failed_listing_is_not_an_empty_one(cloud, driver):
    driver.make(order())
    cloud.fail(f"{GROUPS}.list", 429, times=1000)
    view = driver.until(lambda view: view["trouble"])
    assert view["slices"]["a"]["phase"] == "active"
    cloud.fail(f"{GROUPS}.list", 429, times=1)
    assert driver.until(lambda view: not view["trouble"])["slices"] == view["slices"]


@pytest.mark.parametrize("carry_on", [True, False])
@pytest.mark.parametrize("method", STEPS)
def test_a_restart_before_any_call_doubles_and_leaks_nothing(cloud, start, method, carry_on):
    first = start()
    cloud.fail(method, 503, times=1000)
    first.tell(create=[order()])
    first.reports("HTTP 503")
    first.kill()
    cloud.fail(method, 503, times=1)

    second = start(retention=0)
    found = {key: each["phase"] for key, each in second.listed().items()}
    assert found == ({"a": "unfinished"} if method == STEPS[-1] else {})
    if carry_on:
        second.make(order())
        assert census(cloud) == [1, 1, 1, 4]
    second.remove("a")
    eventually(lambda: census(cloud) == [0, 0, 0, 0], cloud.list)


def test_a_restart_during_deletion(cloud, start):
    first = start()
    first.make(order())
    cloud.hold("deletion", True)
    first.tell(remove=["a"])
    eventually(lambda: cloud.calls()["instanceGroupManagers.delete"])
    first.kill()
    second = start()
    assert second.listed()["a"]["phase"] == "deleting"
    second.tell(remove=["a"])
    cloud.hold("deletion", False)
    second.remove("a")
    assert cloud.names("groups") == []


def test_a_restart_finds_every_page_and_a_dropped_zone(cloud, start):
    first = start(zones=[ZONE, OTHER_ZONE])
    zones = [ZONE] * 7 + [OTHER_ZONE] * 2
    first.make(*(order(f"s{n}", first=4 * n, zone=zone) for n, zone in enumerate(zones)))
    before = first.listed()
    first.kill()
    cloud.page_size(2)
    assert start(zones=[ZONE]).listed() == before


def test_a_zone_dropped_from_the_configuration_stays_watched(cloud, driver):
    driver.make(order())
    driver.tell(site=driver.site | {"zones": [OTHER_ZONE]})
    cloud.fault("delete", "lab-set-0")
    driver.reaches("broken")
