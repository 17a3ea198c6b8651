"""A job that the cloud has no room for is pending, like any other job that waits."""

import subprocess
from datetime import datetime, timedelta

import pytest
from lifecycle import PATIENT, await_empty, await_save, await_start, finish
from planning import FIRST, SECOND, await_queued, only_job, restock, sell_out
from scheduling import (
    INSERT,
    ONE,
    QUICK,
    TWO,
    cancel,
    cluster,
    dry_run,
    let_backfill_run,
    nodes,
    occupy,
    planned,
    queue,
    state,
    status,
    submit,
    update,
    wait_for_words,
)

# Later releases give every job the same priority by default, whatever its --nice.
BY_PRIORITY = QUICK + "PriorityType=priority/basic\n"


def test_it_keeps_its_age_and_its_order_and_counts_no_restart(start_lab):
    lab = start_lab(cluster("a Hosts=2"), boot_delay=1)
    sell_out(lab, FIRST)
    job = lab.sbatch(TWO, "--no-requeue", script="echo ${SLURM_RESTART_COUNT:-0}", user="nobody")
    await_queued(lab, job)
    wait_for_words(lab, job, f"waiting for capacity (on-demand in {FIRST})")
    restock(lab, FIRST)
    fields = lab.wait_for_job(job)
    assert (fields["Restarts"], fields["Requeue"], lab.output(job)) == ("0", "0", "0\n")
    assert lab.calls()[INSERT] == 1


@pytest.mark.parametrize("layout, node_set", [(ONE, "Type=v5p"), ("--layout=h100", "Type=h100")])
def test_an_array_runs_in_turn_on_the_one_vm_that_there_is(start_lab, layout, node_set):
    lab = start_lab(cluster(f"a Hosts=4 {node_set} Capacity=spot"), slurm_conf=QUICK)
    lab.wait_for_job(lab.sbatch(layout))
    sell_out(lab, FIRST)
    array = lab.sbatch(layout, "--array=0-3", "--output=task-%a", script="hostname; sleep 1")
    lab.wait_until(lambda: not queue(lab), f"array {array} to end")
    assert {lab.read_log(f"task-{task}") for task in range(4)} == {"lab-a-0\n"}
    lab.wait_until(lambda: len(lab.cloud()["instances"]) == 2, "the other orders to be withdrawn")


def test_it_takes_a_static_slice_that_falls_idle(start_lab):
    sets = [f"kept Mode=static Topology=2x2x2 Hosts=2 Zones={SECOND}", "made Hosts=2"]
    lab = start_lab(cluster(*sets), slurm_conf=QUICK)
    first = occupy(lab, TWO)
    sell_out(lab, FIRST)
    second = lab.sbatch(TWO)
    await_queued(lab, second)
    cancel(lab, first)
    assert lab.wait_for_job(second)["NodeList"] == "lab-kept-[0-1]"
    await_empty(lab, "made")


@pytest.mark.parametrize("layout, kind", [(TWO, "v5p"), ("--layout=l4", "l4")])
def test_it_moves_to_a_second_set_that_has_room(start_lab, layout, kind):
    sets = [f"a Type={kind} Hosts=2", f"b Type={kind} Hosts=2 Zones={SECOND}"]
    lab = start_lab(cluster(*sets), boot_delay=1)
    sell_out(lab, FIRST)
    assert lab.wait_for_job(lab.sbatch(layout))["NodeList"].startswith("lab-b-")
    await_empty(lab, "a")


@pytest.mark.parametrize("array", [[], ["--array=0-9%1"]], ids=["job", "throttled array"])
def test_it_does_not_delay_a_job_behind_it(start_lab, array):
    # Backfill would get past it too, but only at its next cycle.
    slurm_conf = "SchedulerType=sched/builtin\nSchedulerParameters=batch_sched_delay=0\n"
    lab = start_lab(cluster(f"a Hosts=4 Zones={FIRST},{SECOND}"), slurm_conf=slurm_conf)
    sell_out(lab, FIRST)
    ahead = lab.sbatch(f"{TWO},zone={FIRST}", *array) + len(array)
    await_queued(lab, ahead)
    lab.wait_for_job(lab.sbatch(f"{ONE},zone={SECOND}"))
    lab.wait_until(lambda: lab.job(ahead)["Reason"] != "BeginTime", "its reason to be back")
    restock(lab, FIRST)
    lab.wait_for_job(ahead)


@pytest.mark.parametrize("layout, kind, hosts", [(TWO, "v5p", 2), ("--layout=l4", "l4", 1)])
def test_a_job_of_higher_priority_takes_over_its_hosts(start_lab, layout, kind, hosts):
    node_set = f"a Type={kind} Hosts={hosts} Zones={FIRST},{SECOND}"
    lab = start_lab(cluster(node_set), slurm_conf=BY_PRIORITY)
    sell_out(lab, FIRST)
    low = lab.sbatch(f"{layout},zone={FIRST}", "--nice=1000")
    await_queued(lab, low)
    lab.wait_for_job(lab.sbatch(f"{layout},zone={SECOND}"))
    restock(lab, FIRST)
    lab.wait_for_job(low)


def test_slurms_commands_hold_while_it_waits(start_lab):
    lab = start_lab(cluster("a Hosts=4 KeepWarm=0"), slurm_conf=QUICK)
    sell_out(lab, FIRST)
    job = lab.sbatch(TWO, "--time=10", user="nobody")
    await_queued(lab, job)
    soon = datetime.now() + timedelta(minutes=2)
    lab.wait_until(lambda: planned(lab, job).start > soon, "backfill to plan for the wait")
    assert dry_run(lab, TWO).start > soon
    assert lab.run("srun", "--immediate=2", TWO, "true", check=False).returncode != 0

    lab.run("scontrol", "hold", job, user="nobody")
    await_empty(lab, "a")
    lab.run("scontrol", "release", job, user="nobody")
    await_queued(lab, job)
    update(lab, f"JobId={job}", "TimeLimit=5")
    await_queued(lab, job)
    update(lab, f"JobId={job}", "Comment=layout=v5p=2x2x1")
    restock(lab, FIRST)
    fields = lab.wait_for_job(job)
    assert (fields["TimeLimit"], fields["NumNodes"]) == ("00:05:00", "1")


def test_a_deadline_that_passes_ends_the_wait(start_lab):
    lab = start_lab(cluster("a Hosts=2"), slurm_conf=QUICK)
    sell_out(lab, FIRST)
    job = lab.sbatch(TWO, "--time=1", "--deadline=now+70")
    await_queued(lab, job)
    lab.wait_until(lambda: state(lab, job) == "DEADLINE", "the deadline")
    await_empty(lab, "a")


def test_srun_waits_in_the_queue_and_its_orders_end_with_it(start_lab):
    lab = start_lab(cluster("a Hosts=2 KeepWarm=0"), slurm_conf=QUICK)
    sell_out(lab, FIRST)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL}
    with lab.popen("srun", TWO, "hostname", **pipes) as srun:
        job = only_job(lab)
        await_queued(lab, job)
        cancel(lab, job)
        assert srun.wait() != 0
    await_empty(lab, "a")

    with lab.popen("srun", TWO, "hostname", user="nobody", **pipes) as srun:
        wait_for_words(lab, only_job(lab), "waiting for capacity")
        restock(lab, FIRST)
        assert sorted(srun.communicate()[0].split()) == ["lab-a-0", "lab-a-1"]


@pytest.mark.parametrize("how", ["reconfigure", "crash"])
def test_its_order_outlives_the_controller(start_lab, how):
    lab = start_lab(cluster("a Hosts=4"), slurm_conf=QUICK)
    sell_out(lab, FIRST)
    job = lab.sbatch(TWO)
    record = await_queued(lab, job)["AdminComment"]
    if how == "crash":
        await_save(lab)
        for daemon in ("slurmctld", "sliced"):
            lab.run("lab", "kill", daemon)
            lab.run("lab", "start", daemon)
    else:
        lab.run("scontrol", "reconfigure")
    assert await_queued(lab, job)["AdminComment"] == record
    restock(lab, FIRST)
    assert lab.wait_for_job(job)["Restarts"] == "0"
    assert lab.calls()[INSERT] == 1


def test_of_two_jobs_that_wait_the_first_gets_the_slice_that_comes_free(start_lab):
    lab = start_lab(cluster("a Hosts=6"), slurm_conf=BY_PRIORITY)
    running = lab.sbatch(TWO, script=PATIENT)
    await_start(lab, running)
    sell_out(lab, FIRST)
    older, urgent = (lab.sbatch(TWO, script=PATIENT) for _ in range(2))
    for job in (older, urgent):
        await_queued(lab, job)
    update(lab, f"JobId={older}", "Nice=1000")
    # A job that has given its hosts back cannot start for two seconds.
    eligible = datetime.fromisoformat(lab.job(urgent)["EligibleTime"])
    lab.wait_until(lambda: datetime.now() > eligible, "the urgent job to be eligible")
    hosts = finish(lab, running)["NodeList"]
    await_start(lab, urgent)
    assert (nodes(lab, urgent), state(lab, older)) == (hosts, "PENDING")


def test_a_job_that_a_false_start_would_harm_orders_first(start_lab):
    lab = start_lab(cluster("a Hosts=2"), slurm_conf=QUICK)
    sell_out(lab, FIRST)
    jobs = [lab.sbatch(ONE, option) for option in ("--time-min=1", "--mail-type=BEGIN")]
    for job in jobs:
        wait_for_words(lab, job, "waiting for capacity")
    assert "is pending again" not in lab.log("slurmctld")
    restock(lab, FIRST)
    for job in jobs:
        lab.wait_for_job(job)


def test_an_array_orders_for_no_more_tasks_than_may_run(start_lab):
    lab = start_lab(cluster("a Hosts=6"), slurm_conf=QUICK)
    sell_out(lab, FIRST)
    array = lab.sbatch(ONE, "--array=0-5%2")
    for task in range(2):
        await_queued(lab, array + 1 + task)
    for _ in range(2):
        let_backfill_run(lab)
    assert len(lab.cloud()["groups"]) == 2
    restock(lab, FIRST)
    lab.wait_until(lambda: not queue(lab), "the array to end")
    assert lab.calls()[INSERT] <= 4


def test_small_jobs_queue_for_as_many_vms_as_they_fill(start_lab):
    lab = start_lab(cluster("g Type=l4x2 Hosts=3"), slurm_conf=QUICK)
    sell_out(lab, FIRST)
    for _ in range(4):
        await_queued(lab, submit(lab, "--layout=l4"))
    assert [len(entry["jobs"]) for entry in status(lab)["slices"]] == [2, 2]
    restock(lab, FIRST)
    lab.wait_until(lambda: set(queue(lab).values()) == {"RUNNING"}, "all to run")


def test_a_slice_that_falls_idle_completes_a_multislice_job(start_lab):
    lab = start_lab(cluster("a Hosts=4"), slurm_conf=QUICK)
    staying = occupy(lab, ONE)
    cancel(lab, occupy(lab, ONE))
    sell_out(lab, FIRST)
    job = lab.sbatch(f"{ONE},slices=2")
    await_queued(lab, job)
    cancel(lab, staying)
    assert lab.wait_for_job(job)["NodeList"] == "lab-a-[0-1]"


def test_a_new_dependency_withdraws_its_order(start_lab):
    lab = start_lab(cluster("a Hosts=2"), slurm_conf=QUICK)
    sell_out(lab, FIRST)
    job, held = lab.sbatch(TWO), lab.sbatch(TWO, "--hold")
    await_queued(lab, job)
    update(lab, f"JobId={job}", f"Dependency=afterok:{held}")
    await_empty(lab, "a")


def test_it_preempts_for_a_slice_when_the_cloud_has_none(start_lab):
    preemption = "PreemptType=preempt/partition_prio\nPreemptMode=requeue\n"
    urgent = "PartitionName=urgent Nodes=lab-a-[0-3] PriorityTier=10\n"
    lab = start_lab(cluster("a Hosts=4"), slurm_conf=QUICK + preemption + urgent)
    low = occupy(lab, TWO, "-p", "a")
    hosts = nodes(lab, low)
    assert lab.wait_for_job(lab.sbatch(ONE, "-p", "urgent"))["NodeList"] not in hosts
    assert state(lab, low) == "RUNNING"
    sell_out(lab, FIRST)
    assert lab.wait_for_job(lab.sbatch(TWO, "-p", "urgent"))["NodeList"] == hosts
