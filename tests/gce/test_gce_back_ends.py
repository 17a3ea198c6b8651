"""What must hold however a slice is made: by a group, a bulk insert, a resize or a queue."""

import csv
import time

import pytest
from gce_rig import OTHER_ZONE, SHARED, ZONE, batch, eventually, ids_of, order

GROUPS = "compute.instanceGroupManagers"
REQUESTS = "tpu.projects.locations.queuedResources"

ORDERS = {
    "group": order(layout="v5p=2x2x2", hosts=2),
    "bulk": batch(hosts=2),
    "flex": batch(layout="a100x2,capacity=flex-start", hosts=2),
    "queue": order(layout="v4=2x2x2", hosts=2),
}
MAKING = {
    "group": [f"{GROUPS}.insert", f"{GROUPS}.createInstances"],
    "bulk": ["compute.instances.bulkInsert"],
    "flex": [f"{GROUPS}.insert", "compute.instanceGroupManagerResizeRequests.insert"],
    "queue": [f"{REQUESTS}.create"],
}
DELETING = {
    "group": f"{GROUPS}.delete",
    "bulk": "compute.instances.delete",
    "flex": f"{GROUPS}.delete",
    "queue": f"{REQUESTS}.delete",
}
LISTING = {
    "group": f"{GROUPS}.list",
    "bulk": "compute.instances.list",
    "flex": f"{GROUPS}.list",
    "queue": "tpu.projects.locations.nodes.list",
}
STEPS = [(kind, method) for kind, methods in MAKING.items() for method in methods]

each_back_end = pytest.mark.parametrize("kind", ORDERS)


def first_vm(cloud):
    return min(cloud.names("instances"))


def kill_at(cloud, driver, method, carried_out, **command):
    """Kills the driver just before this call has its effect, or before it learns of that."""
    cloud.fail(method, 0 if carried_out else 503, times=1000, lose_reply=carried_out)
    driver.tell(**command)
    eventually(lambda: cloud.stats()["calls"].get(method))
    driver.kill()
    cloud.mend(method)


@each_back_end
def test_it_is_made_found_again_as_it_was_and_deleted(cloud, start, kind):
    first = start()
    made = first.make(ORDERS[kind])
    assert [host for each in made for host in each["hosts"]] == ORDERS[kind]["hosts"]
    assert {each["lineage"] for each in made} == {"origin"}
    assert [vm["status"] for vm in cloud.list()["instances"]] == ["RUNNING"] * 2
    first.kill()
    before = cloud.mutations()

    second = start(zones=[OTHER_ZONE])
    assert list(second.listed().values()) == made
    second.make(ORDERS[kind])
    assert cloud.mutations() == before
    second.remove(*ids_of(ORDERS[kind]))
    assert (cloud.spending(), first.notices, second.notices) == ([], [], [])


@pytest.mark.parametrize("carried_out", [True, False], ids=["after", "before"])
@pytest.mark.parametrize("kind, method", STEPS)
def test_a_kill_at_any_call_doubles_and_leaks_nothing(cloud, start, kind, method, carried_out):
    kill_at(cloud, start(), method, carried_out, create=[ORDERS[kind]])
    second = start(retention=0)
    second.listed()
    second.until(lambda _: all_active(second, ORDERS[kind]))
    assert len(cloud.names("instances")) == 2
    second.remove(*ids_of(ORDERS[kind]))
    eventually(lambda: not any(cloud.list().values()), cloud.list)


def all_active(driver, wanted):
    """Repeats the order, as the reconciler does for what is unfinished."""
    slices = driver.tell(create=[wanted])["slices"]
    return [each["phase"] for each in slices.values()] == ["active"] * len(ids_of(wanted))


@pytest.mark.parametrize("kind, method", STEPS)
def test_what_a_killed_process_left_can_be_removed_unfinished(cloud, start, kind, method):
    kill_at(cloud, start(), method, True, create=[ORDERS[kind]])
    assert cloud.spending()
    second = start()
    second.remove(*second.listed())
    assert cloud.spending() == []


@pytest.mark.parametrize("carried_out", [True, False], ids=["after", "before"])
@each_back_end
def test_a_kill_while_deleting_leaks_nothing(cloud, start, kind, carried_out):
    first = start()
    first.make(ORDERS[kind])
    kill_at(cloud, first, DELETING[kind], carried_out, remove=ids_of(ORDERS[kind]))
    second = start()
    second.remove(*second.listed())
    assert cloud.spending() == []


@each_back_end
def test_lost_replies_make_nothing_twice(cloud, driver, kind):
    for method in [*MAKING[kind], DELETING[kind]]:
        cloud.fail(method, 0, times=2, lose_reply=True)
    driver.make(ORDERS[kind])
    assert len(cloud.names("instances")) == 2
    driver.remove(*ids_of(ORDERS[kind]))
    assert cloud.spending() == []


@pytest.mark.parametrize("kind, method", [*STEPS, ("group", "compute.resourcePolicies.insert")])
def test_an_order_shows_the_failure_that_delays_it(cloud, driver, kind, method):
    cloud.fail(method, 503, times=1000)
    driver.tell(create=[ORDERS[kind]])
    view = driver.until(lambda view: all(each["problem"] for each in view["slices"].values()))
    for each in view["slices"].values():
        assert (each["phase"], each["problem"]["kind"]) == ("ordering", "transient")


@each_back_end
def test_429s_lose_no_slice_and_no_notice_holds_a_token(cloud, driver, kind):
    for method in MAKING[kind]:
        cloud.fail(method, 429)
    made = driver.make(ORDERS[kind])
    cloud.fail(LISTING[kind], 429, times=1000)
    assert list(driver.until(lambda view: view["trouble"])["slices"].values()) == made
    cloud.mend(LISTING[kind])
    assert list(driver.until(lambda view: not view["trouble"])["slices"].values()) == made
    assert any("HTTP 429" in notice for notice in driver.notices)
    assert cloud.token()["access_token"] not in "".join(driver.notices)


@each_back_end
def test_an_unreachable_zone_is_not_an_empty_one_and_holds_up_no_other(cloud, start, kind):
    first = start()
    made = first.make(ORDERS[kind])
    cloud.unreachable(ZONE, True)
    assert list(first.until(lambda view: view["trouble"])["slices"].values()) == made
    first.kill()
    second = start(zones=[ZONE, OTHER_ZONE], tpu_zones=[ZONE])
    view = second.until(lambda view: view["listed"])
    assert (view["unlisted"], view["slices"]) == ([ZONE] * 2, {})
    second.make(order("b", first=2, zone=OTHER_ZONE))
    second.remove("b")
    cloud.unreachable(ZONE, False)
    assert list(second.listed().values()) == made


def test_an_outage_in_a_zone_that_is_not_used_stops_nothing(cloud, start):
    cloud.unreachable(OTHER_ZONE, True)
    orders = [
        each | {"id": kind, "hosts": order(hosts=2, first=2 * number)["hosts"]}
        for number, (kind, each) in enumerate(ORDERS.items())
    ]
    start().make(*orders)
    assert len(cloud.names("instances")) == 8


@pytest.mark.parametrize("fault", ["crash", "preempt"])
@each_back_end
def test_a_lost_vm_breaks_its_own_slice_for_good(cloud, driver, kind, fault):
    ids = ids_of(ORDERS[kind])
    driver.make(ORDERS[kind])
    cloud.repair_time(600)
    cloud.fault(fault, first_vm(cloud))
    slices = driver.until(lambda view: view["slices"].get(ids[0], {}).get("phase") != "active")
    lost, *others = slices["slices"].values()
    assert lost["phase"] == "broken" and lost["problem"]["message"]
    driver.remove(ids[0])
    assert list(driver.tell()["slices"].values()) == others
    assert len(cloud.names("instances")) == len(others)


@pytest.mark.parametrize("old_format", [False, True])
@each_back_end
def test_one_vms_maintenance_window_is_its_slices(cloud, start, kind, old_format):
    first = start()
    first.make(ORDERS[kind])
    earliest = int(time.time()) + 3600
    cloud.window(first_vm(cloud), 3600, old_format=old_format)
    latest = time.time() + 3600
    first.tell(site=first.site)
    name = ids_of(ORDERS[kind])[0]
    slices = first.until(lambda view: view["slices"][name]["maintenance"])["slices"]
    opens, *others = (each["maintenance"] for each in slices.values())
    assert earliest <= opens <= latest and not any(others)
    assert start().listed() == slices


@pytest.mark.parametrize("kind", ["group", "flex", "queue"])
def test_a_stockout_is_waited_out_or_withdrawn_from(cloud, driver, kind):
    cloud.stockout(ZONE, True)
    other = ORDERS[kind] | {"id": "b", "hosts": order(hosts=2, first=2)["hosts"]}
    driver.tell(create=[ORDERS[kind], other])
    slices = driver.all_reach("waiting", ids_of(ORDERS[kind]) + ids_of(other))
    assert {each["problem"]["kind"] for each in slices.values()} == {"stockout"}
    driver.remove(*ids_of(other))
    cloud.stockout(ZONE, False)
    driver.make(ORDERS[kind])
    assert len(cloud.names("instances")) == 2


@pytest.mark.parametrize("kind, need", [("group", 8), ("bulk", 4), ("flex", 4), ("queue", 8)])
def test_only_an_order_that_can_never_fit_exceeds_the_quota(cloud, driver, kind, need):
    def short_of_quota(wanted):
        driver.tell(create=[wanted])
        name = ids_of(wanted)[0]
        view = driver.until(lambda view: "'quota'" in str(view["slices"][name]["problem"]))
        driver.remove(*ids_of(wanted))
        return view["slices"][name]

    cloud.quota("chips", need - 1)
    assert short_of_quota(ORDERS[kind])["exceeds_quota"]
    cloud.quota("chips", need)
    driver.make(ORDERS[kind] | {"id": "b", "hosts": order(hosts=2, first=2)["hosts"]})
    second = short_of_quota(ORDERS[kind] | {"id": "c"})
    assert (second["exceeds_quota"], second["quota_allows"]) == (False, 1)


@each_back_end
def test_another_clusters_slice_is_left_alone(cloud, start, kind):
    other = start(cluster="lab-2")
    other.make(ORDERS[kind] | {"hosts": ["lab-2-set-0", "lab-2-set-1"]})
    theirs = cloud.spending()
    ours = start(tpu_zones=[ZONE])
    assert ours.listed() == {}
    ours.make(ORDERS[kind])
    ours.remove(*ids_of(ORDERS[kind]))
    assert cloud.spending() == theirs


@pytest.mark.skipif(not (SHARED / "discovery").is_dir(), reason="needs the reference data")
def test_the_requests_for_every_valid_layout_pass_googles_schemas(cloud, driver):
    with open(SHARED / "data/layouts.tsv") as table:
        rows = [row for row in csv.DictReader(table, delimiter="\t") if row["verdict"] == "ok"]
    # Rows that differ only in spelling make the same requests.
    keys = ("family", "topology", "chips", "hosts", "machine_type")
    orders, first = [], 0
    for number, row in enumerate({tuple(row[key] for key in keys): row for row in rows}.values()):
        make = batch if row["topology"] == "-" else order
        layout = row["request"] + ",capacity=spot"
        orders.append(make(f"s{number}", layout, int(row["hosts"]), first))
        first += int(row["hosts"])

    cloud.stockout(ZONE, True, cpus=True)  # Thousands of VMs need not be made.
    driver.tell(create=orders)
    slices = driver.until(lambda view: all(each["problem"] for each in view["slices"].values()))
    refusals = {
        each["layout"]: each["problem"]["message"]
        for each in slices["slices"].values()
        if each["problem"]["kind"] != "stockout"
    }
    assert "ask for v5litepod-8" in refusals.pop("v5e=2x4")
    # The requests are sound, but Google lets a group have more than 1,000 VMs only on request.
    assert refusals.keys() == {"v5p=16x16x16", "v5p=16x16x24"}
    assert all("targetSize" in message for message in refusals.values())
