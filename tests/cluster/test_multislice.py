"""Jobs of several slices, by slices=N or as heterogeneous jobs: all start or none."""

import pytest
from scheduling import INSERT, ONE, QUICK, TWO
from scheduling import assert_waits, cancel, cluster, finish, hold, occupy, pairs, queue, slices
from scheduling import status, submit, wait_for_words

# Each asks for four hosts.
SAME_JOB = [f"{TWO},slices=2"]
HETEROGENEOUS = [TWO, ":", TWO]
BOTH_WAYS = pytest.mark.parametrize("layouts", [SAME_JOB, HETEROGENEOUS], ids=["slices", "het"])


def wait_for_all(lab, state):
    lab.wait_until(lambda: set(queue(lab).values()) == {state}, f"all jobs to be {state}")


@BOTH_WAYS
@pytest.mark.parametrize("node_set", [pairs("s", 2), "d Hosts=4"], ids=["static", "dynamic"])
def test_no_slice_is_taken_until_all_can_be(start_lab, node_set, layouts):
    lab = start_lab(cluster(node_set), slurm_conf=QUICK)
    in_the_way = occupy(lab, TWO, "-t30")
    before = lab.calls()[INSERT]
    job = submit(lab, *layouts)
    assert_waits(lab, job)
    assert [s["jobs"] for s in status(lab)["slices"] if s["jobs"]] == [[in_the_way]]
    assert lab.calls()[INSERT] == before

    cancel(lab, in_the_way)
    wait_for_all(lab, "RUNNING")
    assert [len(hosts) for hosts in slices(lab).values()] == [2, 2]
    assert lab.calls()[INSERT] == 2


@BOTH_WAYS
def test_nothing_is_launched_until_the_last_slice_is_active(start_lab, layouts):
    lab = start_lab(cluster("d Hosts=4"), slurm_conf=QUICK)
    finish(lab, TWO)
    hold(lab, "activation", "on")
    groups = "--het-group=0,1" if layouts is HETEROGENEOUS else ""
    job = lab.sbatch(*layouts, script=f"echo launched; srun {groups} hostname")
    lab.wait_until(
        lambda: lab.node("lab-d-3")["SlurmdStartTime"] != "None", "the new hosts to register"
    )
    assert sorted(s["state"] for s in status(lab)["slices"]) == ["making", "ready"]
    assert lab.output(job) == ""
    hold(lab, "activation", "off")
    lab.wait_until(lambda: not queue(lab), "the job to end")
    assert sorted(lab.output(job).split()) == [*lab.hostnames("lab-d-[0-3]"), "launched"]


def test_components_have_shapes_and_node_sets_of_their_own(start_lab):
    lab = start_lab(cluster(pairs("s", 1), "d Hosts=2"), slurm_conf=QUICK)
    say = ["sh", "-c", "echo $(hostname) $SLURM_JOB_LAYOUT"]
    said = lab.run("srun", ONE, *say, ":", TWO, *say).stdout
    assert sorted(said.splitlines()) == [
        "lab-d-0 v5p=2x2x1",
        "lab-s-0 v5p=2x2x2",
        "lab-s-1 v5p=2x2x2",
    ]


@BOTH_WAYS
def test_all_slices_of_a_job_are_in_one_zone(start_lab, layouts):
    """Its warm slice is in a zone that cannot give it a second."""
    lab = start_lab(
        cluster("d Hosts=4 Zones=us-east5-a,us-east5-b CapacityWait=0:01"),
        slurm_conf=QUICK,
    )
    finish(lab, TWO)
    lab.run("lab", "cloud", "stockout", "us-east5-a", "on")
    submit(lab, *layouts)
    wait_for_all(lab, "RUNNING")
    assert [(s["zone"], s["state"]) for s in status(lab)["slices"]] == [("us-east5-b", "ready")] * 2


def test_cancelling_a_job_whose_slices_are_being_made_withdraws_them_all(start_lab):
    lab = start_lab(cluster("d Hosts=4 KeepWarm=0"))
    hold(lab, "boot", "on")
    job = submit(lab, *SAME_JOB)
    wait_for_words(lab, job, "VMs being made")
    lab.run("scancel", job)
    lab.wait_until(lambda: not status(lab)["slices"] and not queue(lab), "the slices to go")
    assert lab.cloud()["groups"] == []


def test_the_limits_of_the_catalog_and_of_the_node_sets_hold(start_lab):
    lab = start_lab(cluster("d Hosts=300"))
    for layout, words in [
        (f"{ONE},slices=257", "at most 256 slices"),
        (f"{TWO},slices=151", "no node set can ever serve it"),
    ]:
        assert words in lab.run("sbatch", layout, "--wrap=true", check=False).stderr
    assert not queue(lab)
    assert "lab-d-[0-255]" in lab.run("srun", "--test-only", f"{ONE},slices=256", "true").stderr
