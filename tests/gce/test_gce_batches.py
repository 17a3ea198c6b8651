"""GPU and CPU VMs, which are made together and then live singly."""

import pytest
from gce_rig import ZONE, batch, eventually, ids_of

FLEX = "a100x2,capacity=flex-start"


def vm_named(cloud, name):
    return cloud.api("GET", f"zones/{ZONE}/instances/{name}")


@pytest.mark.parametrize(
    "layout, machine, attached",
    [("a100x2", "a2-highgpu-2g", None), ("t4x2", "n1-standard-8", 2), ("cpu", "n2-standard-4", 0)],
)
def test_one_call_makes_a_batch_and_one_deletes_a_member(cloud, driver, layout, machine, attached):
    driver.make(batch(layout=layout))
    vm = vm_named(cloud, "lab-set-1")
    assert vm["machineType"].endswith(machine)
    if attached is not None:
        assert sum(gpu["acceleratorCount"] for gpu in vm.get("guestAccelerators", [])) == attached
    driver.remove("a-1")
    assert cloud.names("instances") == ["lab-set-0", "lab-set-2"]
    assert cloud.mutations() == {"instances.bulkInsert": 1, "instances.delete": 1}


def test_settings_and_the_lease_reach_the_vms(cloud, driver):
    settings = {"disk": "pd-ssd", "ssds": 2, "nics": ["storage"], "public": True, "tags": ["hpc"]}
    driver.make(batch(layout="t4", lease=7200, **settings))
    vm = vm_named(cloud, "lab-set-0")
    assert [disk.get("type") == "SCRATCH" for disk in vm["disks"]] == [False, True, True]
    assert ["accessConfigs" in nic for nic in vm["networkInterfaces"]] == [True, False]
    assert vm["networkInterfaces"][1]["subnetwork"].endswith("/subnetworks/storage-subnet")
    assert vm["tags"]["items"] == ["hpc"]
    assert vm["scheduling"]["maxRunDuration"]["seconds"] == "7200"
    assert vm["scheduling"]["instanceTerminationAction"] == "DELETE"


@pytest.mark.parametrize("owner", [None, "lender"])
def test_a_reservation_is_used_until_it_is_full(cloud, driver, owner):
    cloud.reserve("mine", ZONE, "a2-highgpu-2g", 3, owner=owner, shared_with=["my-project"])
    name = f"projects/{owner}/reservations/mine" if owner else "mine"
    layout = "a100x2,capacity=reservation"
    driver.make(batch(layout=layout, reservation=name))
    driver.tell(create=[batch("b", layout, 1, first=3, reservation=name)])
    assert driver.reaches("refused", "b-3")["problem"]["kind"] == "stockout"


@pytest.mark.parametrize("left", [None, 2])
def test_a_stockout_refuses_the_whole_batch_and_leaves_nothing(cloud, driver, left):
    cloud.stockout(ZONE, True, left=left)
    driver.tell(create=[batch()])
    slices = driver.all_reach("refused", ids_of(batch()))
    assert {each["problem"]["kind"] for each in slices.values()} == {"stockout"}
    driver.remove(*slices)
    assert cloud.spending() == []


@pytest.mark.parametrize("layout", ["a100x2", FLEX])
def test_a_vm_of_that_name_that_is_not_ours_is_left_alone(cloud, start, layout):
    other = start(cluster="other")
    other.make(batch(hosts=1, first=1))
    ours = start()
    ours.tell(create=[batch(layout=layout)])
    assert ours.reaches("refused", "a-1")["problem"]["kind"] == "conflict"
    ours.remove(*ids_of(batch()))
    assert cloud.names("instances") == ["lab-set-1"]


def test_a_member_removed_before_the_call_is_never_made(cloud, driver):
    driver.tell(create=[batch()], remove=["a-1"])
    driver.all_reach("active", ["a-0", "a-2"])
    driver.remove("a-1")
    assert cloud.mutations() == {"instances.bulkInsert": 1}
    assert cloud.names("instances") == ["lab-set-0", "lab-set-2"]


def test_a_member_removed_during_the_call_is_deleted_after_it(cloud, driver):
    cloud.hold("boot", True)  # Running VMs would end the wait for the call.
    cloud.hold("operations", True)
    driver.tell(create=[batch()])
    eventually(lambda: cloud.calls()["instances.bulkInsert"])
    driver.tell(remove=["a-1"])
    cloud.await_calls("instances.list", 2)
    assert driver.tell()["slices"]["a-1"]["phase"] == "deleting"
    cloud.hold("operations", False)
    cloud.hold("boot", False)
    driver.remove("a-1")
    driver.all_reach("active", ["a-0", "a-2"])
    assert cloud.names("instances") == ["lab-set-0", "lab-set-2"]


def test_ten_bulk_inserts_run_at_once_and_single_vms_pass_them(cloud, driver):
    pairs = [batch(f"p{n}", "t4", 2, first=2 * n) for n in range(12)]
    single = batch("one", "t4", 1, first=24, ssds=1)
    cloud.hold("boot", True)
    cloud.hold("operations", True)
    driver.tell(create=[*pairs, single])
    eventually(lambda: cloud.calls()["instances.insert"])
    cloud.await_calls("instances.list", 2)
    assert cloud.mutations() == {"instances.bulkInsert": 10, "instances.insert": 1}
    cloud.hold("boot", False)
    cloud.hold("operations", False)
    driver.make(*pairs, single)
    assert (cloud.calls()["instances.bulkInsert"], driver.notices) == (12, [])


def test_a_crowded_zone_still_shows_a_loss_a_newcomer_and_no_impostor(cloud, start):
    ours = start()
    ours.make(batch(layout="cpu", hosts=120))
    start().make(batch("b", "cpu", 1, first=120))
    ours.reaches("active", "b-120")
    cloud.fault("shutdown", "lab-set-7")
    assert "lab-set-7" in ours.reaches("broken", "a-7")["problem"]["message"]

    original = vm_named(cloud, "lab-set-8")
    cloud.fail("compute.instances.list", 503, times=1000)
    cloud.fault("delete", "lab-set-8")
    eventually(lambda: "lab-set-8" not in cloud.names("instances"))
    disk = {"boot": True, "initializeParams": {"sourceImage": batch()["image"]}}
    impostor = {key: original[key] for key in ("name", "labels", "machineType")}
    impostor |= {"disks": [disk], "networkInterfaces": [{"network": "global/networks/default"}]}
    cloud.api("POST", f"zones/{ZONE}/instances", impostor)
    cloud.mend("compute.instances.list")
    ours.until(lambda view: "a-8" not in view["slices"])
    assert "lab-set-8" in cloud.names("instances")


def test_two_calls_make_a_flex_start_batch_whose_vms_go_singly(cloud, start):
    first = start()
    made = first.make(batch(layout=FLEX))
    assert cloud.names("instances") == batch()["hosts"]
    assert cloud.mutations() == {
        "instanceTemplates.insert": 1,
        "instanceGroupManagers.insert": 1,
        "instanceGroupManagerResizeRequests.insert": 1,
    }
    first.remove("a-0")
    assert cloud.names("instances") == batch()["hosts"][1:]
    first.kill()

    second = start()
    assert list(second.listed().values()) == made[1:]
    second.remove("a-2")
    second.remove("a-1")
    assert cloud.spending() == []


def test_the_host_of_a_removed_flex_start_vm_can_join_another_batch(cloud, start):
    first = start()
    first.make(batch(layout=FLEX))
    first.remove("a-0")
    first.make(batch("b", FLEX, hosts=1))
    first.kill()

    second = start()
    assert list(second.listed()) == ["a-1", "a-2", "b-0"]
    second.remove("a-1", "a-2")
    assert cloud.names("instances") == ["lab-set-0"]


def test_a_resize_request_names_the_lease(cloud, driver):
    driver.make(batch(layout=FLEX, lease=7200))
    (group,) = cloud.names("groups")
    requests = cloud.api("GET", f"zones/{ZONE}/instanceGroupManagers/{group}/resizeRequests")
    assert requests["items"][0]["requestedRunDuration"]["seconds"] == "7200"


def test_removing_a_member_of_a_queued_batch_withdraws_it(cloud, driver):
    cloud.stockout(ZONE, True)
    driver.tell(create=[batch(layout=FLEX)])
    driver.reaches("waiting", "a-0")
    sibling = driver.tell(remove=["a-1"])["slices"]["a-0"]
    assert sibling["phase"] == "deleting" and "lab-set-1" in sibling["problem"]["message"]
    driver.until(lambda view: not view["slices"])
    assert cloud.spending() == []


def test_a_flex_start_batch_whose_lease_ended_unwatched_is_found_broken(cloud, start):
    first = start()
    first.make(batch(layout=FLEX))
    first.kill()
    for name in cloud.names("instances"):
        cloud.fault("lease", name)
    eventually(lambda: not cloud.names("instances"))
    second = start()
    assert {each["phase"] for each in second.listed().values()} == {"broken"}
    second.remove(*second.listed())
    assert cloud.spending() == []
