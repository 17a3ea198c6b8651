"""A job that loses a slice keeps the rest, does not wait for a deletion, and may take a spare."""

import pytest
from lifecycle import cloud, restart_slurmctld, vms
from planning import FIRST, await_queued, restock, sell_out
from restarting import await_run, await_spares, crash, hosts_of_run, slice_ids, train
from scheduling import INSERT, ONE, QUICK, TWO
from scheduling import assert_waits, cancel, cluster, hold, nodes, occupy, pairs, state, status
from scheduling import submit, update, wait_for_words

# Only the main scheduler can then start a job within a test's time.
NO_BACKFILL = "KillWait=1\nSchedulerParameters=bf_interval=3600\nPriorityType=priority/basic\n"


@pytest.mark.parametrize(
    "node_set, options",
    [
        ("d Hosts=4 KeepWarm=0", [f"{TWO},slices=2"]),
        (pairs("d", 2), [f"{TWO},slices=2"]),
        ("d Type=l4x1 Hosts=2 KeepWarm=0", ["--layout=l4x1", "-N2"]),
    ],
    ids=["dynamic", "static", "gpus"],
)
def test_no_waiting_job_takes_its_place(start_lab, node_set, options):
    lab = start_lab(cluster(node_set), slurm_conf=NO_BACKFILL)
    job = train(lab, *options, user="nobody")
    hosts = hosts_of_run(lab, job, 0)
    before, priority = slice_ids(lab, job), lab.job(job)["Priority"]
    small = options[0].partition(",")[0]
    behind, ahead = submit(lab, small), submit(lab, small, "--nice=-100")

    hold(lab, "boot", "on")
    crash(lab, hosts[-1])
    lab.wait_until(lambda: "making" in {s["state"] for s in status(lab)["slices"]}, "a new slice")
    hold(lab, "boot", "off")
    assert hosts_of_run(lab, job, 1) == hosts
    assert len(slice_ids(lab, job) & before) == 1
    assert lab.job(job)["Priority"] == priority
    assert state(lab, behind) == state(lab, ahead) == "PENDING"


@pytest.mark.parametrize(
    "node_set, options, fault",
    [
        ("d Hosts=6", [f"{TWO},slices=2"], "crash"),
        ("d Hosts=4 Capacity=spot", [TWO], "preempt"),
        ("d Type=l4x1 Hosts=3", ["--layout=l4x1", "-N2"], "crash"),
        ("d Type=l4x1 Hosts=3 Capacity=flex-start", ["--layout=l4x1", "-N2", "-t60"], "shutdown"),
    ],
    ids=["tpu", "spot", "gpus", "flex-start"],
)
def test_it_does_not_wait_for_the_dead_vms_deletion(start_lab, node_set, options, fault):
    lab = start_lab(cluster(node_set), slurm_conf=QUICK)
    job = train(lab, *options)
    dead = hosts_of_run(lab, job, 0)[0]
    hold(lab, "deletion", "on")
    cloud(lab, "fault", fault, dead)
    assert dead not in hosts_of_run(lab, job, 1)
    assert dead in [vm["name"] for vm in lab.cloud()["instances"]]


def test_its_srun_is_told_which_host_of_the_slice_has_died(start_lab):
    # It would otherwise wait for that host until KillWait is over.
    lab = start_lab(cluster("d Hosts=4"), slurm_conf="KillWait=600\n")
    job = train(lab, f"{TWO},slices=1-2")
    hosts = hosts_of_run(lab, job, 0)
    hold(lab, "boot", "on")
    crash(lab, hosts[-1])
    assert hosts_of_run(lab, job, 1) == hosts[:2]
    assert f"Node failure on {hosts[-1]}" in lab.output(job)


def test_the_hosts_of_a_large_step_do_not_wait_for_the_dead_one(start_lab):
    lab = start_lab(cluster("d Hosts=9"), slurm_conf=QUICK + "SlurmctldDebug=debug2\n")
    job = train(lab, f"{ONE},slices=8-9")
    hosts = hosts_of_run(lab, job, 0)
    hold(lab, "boot", "on")
    crash(lab, hosts[-1])
    assert hosts_of_run(lab, job, 1) == hosts[:-1]
    # In Slurm's tree, only the first host would report, and only after it has waited a minute.
    assert lab.log("slurmctld").count("RPC: REQUEST_STEP_COMPLETE") >= len(hosts) - 1


def test_it_waits_for_a_silent_host_whose_tasks_may_still_run(start_lab):
    lab = start_lab(cluster("d Hosts=2"), slurm_conf=QUICK + "SlurmdTimeout=6\nMessageTimeout=3\n")
    job = train(lab, ONE)
    [silent] = hosts_of_run(lab, job, 0)
    hold(lab, "deletion", "on")
    lab.run("lab", "exec", silent, "--", "pkill", "-STOP", "-x", "slurmd")
    wait_for_words(lab, job, "its old tasks may still run")
    restart_slurmctld(lab)
    update(lab, f"JobId={job}", "StartTime=now")
    assert_waits(lab, job)
    lab.run("lab", "exec", silent, "--", "pgrep", "-f", "task of run")

    hold(lab, "deletion", "off")
    await_run(lab, job, 1)
    assert "old_tasks" not in lab.job(job)["AdminComment"]


def test_a_static_slice_is_held_only_for_capacity_wait(start_lab):
    lab = start_lab(cluster(pairs("s", 2, "CapacityWait=0:03")), slurm_conf=QUICK)
    job = train(lab, f"{TWO},slices=2")
    hosts = hosts_of_run(lab, job, 0)
    short = lab.sbatch(TWO, "-t1")
    sell_out(lab, FIRST)
    crash(lab, hosts[0])
    lab.wait_for_job(short)
    assert state(lab, job) == "PENDING"
    restock(lab, FIRST)
    await_run(lab, job, 1)


def test_its_owner_cannot_keep_the_raised_priority(start_lab):
    lab = start_lab(cluster(pairs("s", 2)), slurm_conf=QUICK + "PriorityType=priority/basic\n")
    job = train(lab, f"{TWO},slices=2", user="nobody")
    hosts = hosts_of_run(lab, job, 0)
    own = int(lab.job(job)["Priority"])
    hold(lab, "boot", "on")
    crash(lab, hosts[-1])
    lab.wait_until(lambda: int(lab.job(job)["Priority"]) > own, "its priority to be raised")
    lab.run("scontrol", "update", f"JobId={job}", "Nice=1", user="nobody")
    hold(lab, "boot", "off")
    await_run(lab, job, 1)
    assert int(lab.job(job)["Priority"]) == own - 1


def test_a_hold_outlasts_the_controller_and_ends_with_its_job(start_lab):
    lab = start_lab(cluster(pairs("s", 2)), slurm_conf=QUICK)
    job = train(lab, f"{TWO},slices=2")
    hosts = hosts_of_run(lab, job, 0)
    other = submit(lab, TWO, "--nice=-100")
    hold(lab, "boot", "on")
    crash(lab, hosts[0])
    lab.wait_until(lambda: " held " in lab.run("sslice", "status").stdout, "the hold")
    restart_slurmctld(lab)
    assert_waits(lab, other)
    cancel(lab, job)
    lab.wait_for_job(other, "RUNNING")


@pytest.mark.parametrize(
    "node_set, layout",
    [
        ("d Topology=2x2x1", ONE),
        ("d Type=l4x1", "--layout=l4x1"),
        ("d Mode=static Topology=2x2x1", ONE),
    ],
    ids=["tpu", "gpu", "static"],
)
def test_a_spare_is_kept_for_a_loss_and_then_made_again(start_lab, node_set, layout):
    lab = start_lab(cluster(f"{node_set} Hosts=2 Spares=1 KeepWarm=0"), slurm_conf=QUICK)
    [spare] = await_spares(lab)
    job = train(lab, layout)
    [host] = hosts_of_run(lab, job, 0)
    other = submit(lab, layout)
    assert_waits(lab, other)
    cancel(lab, other)

    hold(lab, "boot", "on")
    crash(lab, host)
    assert hosts_of_run(lab, job, 1) == spare["hosts"]
    assert slice_ids(lab, job) == {spare["id"]}
    hold(lab, "boot", "off")
    assert await_spares(lab, other_than=[spare["id"]])[0]["hosts"] == [host]
    lab.run("sslice", "pause", "d")
    await_spares(lab, 0)


@pytest.mark.parametrize("kind, layout", [("Topology=2x2x1", ONE), ("Type=l4x1", "--layout=l4x1")])
def test_a_job_that_can_be_preempted_borrows_a_spare(start_lab, kind, layout):
    preemption = "PreemptType=preempt/partition_prio\nPreemptMode=REQUEUE\n"
    low = "PartitionName=low Nodes=lab-d-[0-2] PriorityTier=1 DefMemPerCPU=100\n"
    lab = start_lab(
        cluster(f"d {kind} Hosts=3 Spares=1 PriorityTier=5"), slurm_conf=QUICK + preemption + low
    )
    [spare] = await_spares(lab)
    job = train(lab, layout)
    [host] = hosts_of_run(lab, job, 0)
    borrower = occupy(lab, layout, "-plow")
    assert [nodes(lab, borrower)] == spare["hosts"]

    hold(lab, "boot", "on")
    crash(lab, host)
    assert hosts_of_run(lab, job, 1) == spare["hosts"]
    assert lab.job(borrower)["Restarts"] == "1"


def test_a_spare_gives_way_to_a_job_that_could_not_run_otherwise(start_lab):
    lab = start_lab(cluster("d Topology=2x2x1 Hosts=2 Spares=1"), slurm_conf=QUICK)
    await_spares(lab)
    lab.wait_for_job(lab.sbatch(TWO))

    [spare] = await_spares(lab)
    orders = lab.calls()[INSERT]
    sell_out(lab, FIRST)
    assert [lab.wait_for_job(lab.sbatch(ONE))["NodeList"]] == spare["hosts"]
    assert lab.calls()[INSERT] > orders


def test_the_rest_is_given_back_if_the_lost_slice_cannot_be_had(start_lab):
    lab = start_lab(cluster("d Hosts=2 CapacityWait=0:05"), slurm_conf=QUICK)
    job = train(lab, f"{ONE},slices=2")
    hosts = hosts_of_run(lab, job, 0)
    sell_out(lab, FIRST)
    crash(lab, hosts[0])
    await_queued(lab, job)
    lab.wait_until(lambda: all(vm["status"] != "RUNNING" for vm in vms(lab, "d")), "no bill")
    restock(lab, FIRST)
    await_run(lab, job, 1)
