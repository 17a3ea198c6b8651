"""Estimates of start times, and small jobs that fill gaps without delaying a large one."""

from datetime import datetime, timedelta

import pytest
from scheduling import FOUR, ONE, QUICK, TWO
from scheduling import assert_waits, cancel, clear, cluster, dry_run, end_of, finish, hold, is_near
from scheduling import nodes, occupy, pairs, planned, state, status, submit, wait_for_words

CLUSTER = cluster(pairs("s", 2), "d Hosts=4")

# For each kind of set, a job that needs all of it.
WHOLE_SET = [("s", f"{TWO},slices=2"), ("d", FOUR)]


@pytest.fixture(scope="module")
def shared_lab(start_module_lab):
    return start_module_lab(CLUSTER, slurm_conf=QUICK)


@pytest.fixture
def lab(shared_lab):
    clear(shared_lab)
    return shared_lab


@pytest.mark.parametrize("name", ["s", "d"])
def test_a_dry_run_on_free_hosts_starts_now_and_changes_nothing(lab, name):
    before = [s["id"] for s in status(lab)["slices"]]
    plan = dry_run(lab, TWO, "-p", name)
    assert is_near(plan.start, datetime.now())
    assert plan.nodes in (f"lab-{name}-[0-1]", f"lab-{name}-[2-3]")
    assert [s["id"] for s in status(lab)["slices"]] == before


@pytest.mark.parametrize("name, whole_set", WHOLE_SET)
def test_estimates_follow_the_ends_of_the_jobs_in_the_way(lab, name, whole_set):
    long, short = (occupy(lab, TWO, "-p", name, "-t", minutes) for minutes in (60, 20))
    plan = dry_run(lab, TWO, "-p", name)
    assert (plan.start, plan.nodes) == (end_of(lab, short), nodes(lab, short))
    assert dry_run(lab, whole_set, "-p", name).start == end_of(lab, long)

    first = submit(lab, TWO, "-p", name, "-t10")
    second = submit(lab, whole_set, "-p", name, "-t30")
    third = submit(lab, TWO, "-p", name, "-t45")
    assert planned(lab, first) == plan
    assert is_near(planned(lab, second).start, end_of(lab, long))
    assert is_near(planned(lab, third).start, end_of(lab, long) + timedelta(minutes=30))


def test_an_estimate_waits_for_a_whole_slice_and_not_for_enough_hosts(lab):
    occupy(lab, "-ps", "-wlab-s-0", "-t60")
    sooner = occupy(lab, "-ps", "-wlab-s-3", "-t20")
    plan = dry_run(lab, TWO, "-ps")
    assert (plan.start, plan.nodes) == (end_of(lab, sooner), "lab-s-[2-3]")
    assert planned(lab, submit(lab, TWO, "-ps")) == plan


def test_a_dry_run_names_the_partition_that_the_job_would_get(lab):
    assert dry_run(lab, TWO).partition == "s"
    static = occupy(lab, f"{TWO},slices=2", "-ps", "-t20")
    plan = dry_run(lab, TWO)
    assert plan.partition == "d" and is_near(plan.start, datetime.now())
    occupy(lab, FOUR, "-t60")
    plan = dry_run(lab, TWO)
    assert (plan.partition, plan.start) == ("s", end_of(lab, static))


@pytest.mark.parametrize("name, whole_set", WHOLE_SET)
def test_only_small_jobs_that_end_in_time_overtake_a_large_one(lab, name, whole_set):
    running = occupy(lab, TWO, "-p", name, "-t30")
    large = submit(lab, whole_set, "-p", name, "-t30")
    promised = planned(lab, large).start
    too_long = submit(lab, TWO, "-p", name, "-t60")
    finish(lab, TWO, "-p", name, "-t5")
    assert state(lab, too_long) == "PENDING"
    assert planned(lab, large).start == promised

    cancel(lab, running)
    lab.wait_for_job(large, "RUNNING")
    assert state(lab, too_long) == "PENDING"


def test_a_plain_job_does_not_spoil_the_slice_that_a_job_waits_for(lab):
    occupy(lab, TWO, "-ps", "-t60")
    occupy(lab, "-ps", "-t30")
    planned(lab, submit(lab, TWO, "-ps", "-t30"))
    too_long = submit(lab, "-ps", "-t45")
    finish(lab, "-ps", "-t5")
    assert state(lab, too_long) == "PENDING"


def test_a_stream_of_small_jobs_does_not_starve_a_large_one_during_reshaping(start_lab):
    lab = start_lab(cluster("d Hosts=4"), slurm_conf=QUICK)
    running = [occupy(lab, layout, "-t30") for layout in (ONE, ONE, TWO)]
    hold(lab, "deletion", "on")
    large = submit(lab, FOUR, "-t30")
    stream = []
    for job in running:
        stream.append(submit(lab, ONE, "-t60"))
        cancel(lab, job)
        assert_waits(lab, stream[0])

    wait_for_words(lab, large, "hosts being reshaped")
    stream.append(submit(lab, ONE, "-t1"))
    assert_waits(lab, stream[-1])
    hold(lab, "deletion", "off")
    assert lab.wait_for_job(large, "RUNNING")["NodeList"] == "lab-d-[0-3]"
    assert {state(lab, job) for job in stream} == {"PENDING"}


def test_hosts_that_are_being_deleted_are_still_planned_for_the_large_job(start_lab):
    lab = start_lab(cluster("d Hosts=4 KeepWarm=0"), slurm_conf=QUICK)
    running = occupy(lab, ONE, "-t30")
    hold(lab, "deletion", "on")
    finish(lab, TWO)
    lab.wait_until(lambda: "deleting" in [s["state"] for s in status(lab)["slices"]], "deletion")
    large = submit(lab, FOUR, "-t30")
    assert_waits(lab, submit(lab, ONE, "-t60"))
    assert planned(lab, large).start == end_of(lab, running)


def test_a_job_is_configuring_until_its_slice_is_active(start_lab):
    lab = start_lab(cluster("d Hosts=2"))
    hold(lab, "activation", "on")
    job = lab.sbatch(TWO, script="echo launched")
    lab.wait_until(
        lambda: all(lab.node(f"lab-d-{n}")["SlurmdStartTime"] != "None" for n in (0, 1)),
        "both hosts to register",
    )
    wait_for_words(lab, job, "VMs being made")
    assert (state(lab, job), lab.output(job)) == ("CONFIGURING", "")
    hold(lab, "activation", "off")
    lab.wait_for_job(job)
    assert lab.output(job) == "launched\n"
