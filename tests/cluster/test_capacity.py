"""Waiting for the cloud is no failure, and neither is a cloud that does not answer."""

from driver import wait_until
from lifecycle import (
    DELETE,
    INSERT,
    OTHER_ZONE,
    PATIENT,
    TWO_HOSTS,
    ZONE,
    await_empty,
    await_slice,
    await_start,
    cloud,
    config,
    finish,
    groups_of,
    slices,
)

LIST = "compute.instanceGroupManagers.list"


def test_scancel_withdraws_exactly_its_own_order(start_lab):
    lab = start_lab(config("TemplateRetention=0", a="Hosts=4 KeepWarm=0"))
    cloud(lab, "stockout", ZONE, "on")
    first = lab.sbatch(TWO_HOSTS, "--time=1")
    kept = await_slice(lab, "a", "ordered", "waiting for capacity")
    second = lab.sbatch(TWO_HOSTS)
    withdrawn = await_slice(lab, "a", "ordered", "waiting for capacity", other_than=kept)
    assert lab.job(first)["JobState"] == "CONFIGURING"

    lab.run("scancel", second)
    wait_until(lambda: withdrawn["id"] not in slices(lab), "the order to be withdrawn")
    assert groups_of(lab, kept) and not groups_of(lab, withdrawn)

    cloud(lab, "stockout", ZONE, "off")
    assert lab.wait_for_job(first)["Restarts"] == "0"
    assert lab.calls()[INSERT] == 2
    await_empty(lab, "a")
    made = ["groups", "policies", "templates"]
    wait_until(lambda: not any(map(lab.cloud().get, made)), "the cloud to be empty")


def test_a_stockout_moves_all_of_a_job_to_the_next_zone(start_lab):
    lab = start_lab(config(a=f"Hosts=4 Zones={ZONE},{OTHER_ZONE} CapacityWait=0:01"))
    cloud(lab, "stockout", ZONE, "on")
    assert lab.wait_for_job(lab.sbatch(f"{TWO_HOSTS},slices=2"))["Restarts"] == "0"
    assert [record["zone"] for record in slices(lab).values()] == [OTHER_ZONE] * 2
    assert len(lab.cloud()["groups"]) == 2


def test_a_stockout_moves_on_to_the_next_kind_of_capacity(start_lab):
    lab = start_lab(config(a="Capacity=spot,on-demand CapacityWait=0:01"))
    cloud(lab, "stockout", ZONE, "on")
    job = lab.sbatch(TWO_HOSTS)
    for kind in ("spot", "on-demand"):
        told = f"waiting for capacity ({kind} in {ZONE})"
        wait_until(lambda: told in lab.log("sliced"), told)
    cloud(lab, "stockout", ZONE, "off")
    assert lab.wait_for_job(job)["Restarts"] == "0"


def test_a_failed_listing_deletes_nothing(start_lab):
    lab = start_lab(config(a=""))
    job = lab.sbatch(TWO_HOSTS, script=PATIENT)
    await_start(lab, job)
    before = slices(lab)

    cloud(lab, "fail", LIST, "503", "--times=1000")
    wait_until(lambda: "error: cloud: " in lab.log("sliced"), "sliced to complain")
    # A new sliced has not even an old listing to go by.
    lab.run("lab", "kill", "sliced")
    lab.run("lab", "start", "sliced")
    wait_until(lambda: lab.log("sliced").count("error: cloud: ") > 1, "the new one to complain")
    cloud(lab, "fail", LIST, "503", "--times=0")
    wait_until(lambda: "cloud: well again" in lab.log("sliced"), "the listing to succeed")

    assert slices(lab) == before
    assert DELETE not in lab.calls()
    assert finish(lab, job)["Restarts"] == "0"
