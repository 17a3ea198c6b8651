"""Making and deleting slices and login VMs in a cloud that works."""

import subprocess

import pytest
from gce_rig import OTHER_ZONE, ZONE, order

LOGIN = {
    "name": "lab-login-0",
    "zones": [ZONE, OTHER_ZONE],
    "image": "projects/debian-cloud/global/images/family/debian-12",
}
ENDPOINTS = [
    "CLOUDSDK_API_ENDPOINT_OVERRIDES_COMPUTE",
    "CLOUDSDK_API_ENDPOINT_OVERRIDES_TPU",
    "GCE_METADATA_HOST",
]


def only_template(cloud):
    (template,) = cloud.api("GET", "global/instanceTemplates")["items"]
    return template["properties"]


@pytest.mark.parametrize(
    "layout, hosts, machine, disk",
    [
        ("v5p=2x2x4", 4, "ct5p-hightpu-4t", "pd-balanced"),
        ("v5p=2x2x1", 1, "ct5p-hightpu-4t", "pd-balanced"),
        ("v6e=4x8", 8, "ct6e-standard-4t", "hyperdisk-balanced"),
        ("v6e=1x1", 1, "ct6e-standard-1t", "hyperdisk-balanced"),
        ("tpu7x=4x4x4", 16, "tpu7x-standard-4t", "hyperdisk-balanced"),
    ],
)
def test_a_slice_is_made_whole_and_deleted_whole(cloud, driver, layout, hosts, machine, disk):
    wanted = order(layout=layout, hosts=hosts)
    (made,) = driver.make(wanted)
    assert (made["layout"], made["hosts"], made["problem"]) == (layout, wanted["hosts"], None)
    vms = cloud.list()["instances"]
    assert sorted(vm["name"] for vm in vms) == sorted(wanted["hosts"])
    assert all(vm["status"] == "RUNNING" and vm["machineType"].endswith(machine) for vm in vms)
    assert only_template(cloud)["disks"][0]["initializeParams"]["diskType"] == disk

    driver.remove("a")
    assert cloud.names("instances") == cloud.names("groups") == []
    assert driver.notices == []


@pytest.mark.parametrize("shape, hosts", [("2x2x1", 1), ("2x2x2", 2)])
@pytest.mark.parametrize(
    "capacity, model",
    [
        ("on-demand", "STANDARD"),
        ("spot", "SPOT"),
        ("reservation", "RESERVATION_BOUND"),
        ("flex-start", "FLEX_START"),
    ],
)
def test_each_kind_of_capacity(cloud, driver, capacity, model, shape, hosts):
    (made,) = driver.make(order(layout=f"v5p={shape},capacity={capacity}", hosts=hosts))
    assert made["capacity"] == capacity
    assert only_template(cloud)["scheduling"]["provisioningModel"] == model


def test_settings_reach_the_vms_intact(cloud, driver):
    script = "#!/bin/sh\necho \"$(id)\" '\\' \u00e9\n"
    driver.make(order(script=script, subnetwork="fast", account="a@b.iam.gserviceaccount.com"))
    vm = cloud.api("GET", f"zones/{ZONE}/instances/lab-set-2")
    assert script in [item["value"] for item in vm["metadata"]["items"]]
    assert vm["labels"].keys() == {"team", "slurm-slices", "slurm-slices-node-set"}
    assert vm["networkInterfaces"][0]["subnetwork"].endswith("regions/us-east5/subnetworks/fast")
    assert vm["serviceAccounts"][0]["email"] == "a@b.iam.gserviceaccount.com"


@pytest.mark.parametrize("layout, hosts", [("v5p=2x2x2", 2), ("v5p=8x8x16", 256)])
def test_two_calls_make_a_slice_and_one_deletes_it_even_after_a_restart(
    cloud, start, layout, hosts
):
    first = start()
    first.make(order("a", layout, hosts))
    first.kill()
    before = cloud.mutations()
    second = start()
    second.make(order("b", layout, hosts, first=hosts))
    second.remove("b")
    assert cloud.mutations() - before == {
        "instanceGroupManagers.insert": 1,
        "instanceGroupManagers.createInstances": 1,
        "instanceGroupManagers.delete": 1,
    }
    assert cloud.calls()["instanceGroupManagers.listManagedInstances"] == 0


def test_a_hundred_slices_are_in_flight_together_and_share_a_template(cloud, driver):
    orders = [order(f"s{n}", "v5p=2x2x2", 2, first=2 * n) for n in range(100)]
    cloud.hold("boot", True)
    driver.tell(create=orders)
    driver.until(lambda view: all(each["phase"] == "booting" for each in view["slices"].values()))
    cloud.hold("boot", False)
    driver.make(*orders)
    assert cloud.mutations() == {
        "instanceTemplates.insert": 1,
        "resourcePolicies.insert": 1,
        "instanceGroupManagers.insert": 100,
        "instanceGroupManagers.createInstances": 100,
    }


def test_running_vms_are_not_active_until_the_chips_are_linked(cloud, driver):
    cloud.hold("activation", True)
    driver.tell(create=[order()])
    driver.reaches("booting")
    cloud.await_calls("instanceGroupManagers.list", 2)
    assert {vm["status"] for vm in cloud.list()["instances"]} == {"RUNNING"}
    assert driver.tell()["slices"]["a"]["phase"] == "booting"
    cloud.hold("activation", False)
    driver.reaches("active")


def test_a_changed_setting_or_region_applies_to_new_slices_only(cloud, driver):
    driver.make(order("a"), order("b", first=4, script="new"), order("c", first=8, zone=OTHER_ZONE))
    assert (len(cloud.names("templates")), len(cloud.names("policies"))) == (2, 2)


def test_any_cluster_name_will_do(start, cloud):
    start(cluster="9_Long.name " * 10).make(order("z" * 12, attempt=2**32 - 1))
    assert len(cloud.names("instances")) == 4


def test_a_login_vm_is_made_once(cloud, start):
    first = start()
    first.tell(login=LOGIN)
    first.reports("made login VM lab-login-0")
    first.kill()
    looks = cloud.calls()["instances.get"]
    second = start()
    second.tell(login=LOGIN)
    second.until(lambda view: cloud.calls()["instances.get"] > looks)
    second.make(order())
    assert (cloud.calls()["instances.insert"], second.notices) == (1, [])


def login_zones(cloud):
    return [vm["zone"] for vm in cloud.list()["instances"]]


def test_a_login_vm_goes_to_the_next_zone_with_room_and_is_found_there(cloud, start):
    cloud.stockout(ZONE, True, cpus=True)
    first = start()
    first.tell(login=LOGIN)
    first.reports(f"made login VM lab-login-0 in {OTHER_ZONE}")
    first.kill()
    cloud.stockout(ZONE, False)

    cloud.unreachable(OTHER_ZONE, True)
    second = start()
    second.tell(login=LOGIN)
    second.reports("login VM lab-login-0: ")
    cloud.unreachable(OTHER_ZONE, False)
    second.until(lambda view: view["logins"])
    assert (login_zones(cloud), cloud.calls()["instances.insert"]) == ([OTHER_ZONE], 2)


def test_a_lost_reply_does_not_send_a_login_vm_to_the_next_zone(cloud, driver):
    cloud.fail("compute.instances.insert", 0, times=2, lose_reply=True)
    driver.tell(login=LOGIN)
    driver.until(lambda view: view["logins"])
    assert login_zones(cloud) == [ZONE]


def test_a_login_vm_with_room_nowhere_says_so_for_each_zone(cloud, driver):
    for zone in LOGIN["zones"]:
        cloud.stockout(zone, True, cpus=True)
    driver.tell(login=LOGIN)
    driver.reports(f"; no room in {OTHER_ZONE}: ZONE_RESOURCE_POOL_EXHAUSTED")
    assert f"no room in {ZONE}" in "".join(driver.notices) and login_zones(cloud) == []


def test_a_login_vm_that_is_no_longer_wanted_is_named_once_and_stays(cloud, start):
    first = start()
    first.tell(login=LOGIN | {"name": "lab-old-0"})
    first.reports("made login VM")
    first.kill()
    second = start()
    second.listed()
    for _ in range(2):
        second.tell(login=LOGIN)
        second.reports("made login VM")
    (notice,) = [each for each in second.notices if "no login set" in each]
    assert notice.endswith(f"delete lab-old-0 --zone={ZONE}")
    assert sorted(cloud.names("instances")) == ["lab-login-0", "lab-old-0"]


def test_another_clusters_login_vm_is_left_alone(cloud, start):
    other = start(cluster="lab-login")
    other.tell(login=LOGIN)
    other.reports("made login VM")
    ours = start()
    ours.tell(login=LOGIN)
    ours.reports("is not ours")
    assert cloud.mutations() == {"instances.insert": 1}


@pytest.mark.parametrize("missing", ENDPOINTS)
def test_the_driver_needs_every_endpoint(program, missing):
    # Without its argument it would not connect even if this guard failed.
    given = {name: "set" for name in ENDPOINTS if name != missing}
    done = subprocess.run([program], env=given, capture_output=True, text=True, timeout=60)
    assert done.returncode == 2 and f"set {missing}" in done.stderr
