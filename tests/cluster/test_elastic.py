"""Jobs with a range of slices or GPU VMs: how they start, shrink and grow."""

import re
from pathlib import Path

import pytest
from lifecycle import cloud, finish, restart_slurmctld
from planning import FIRST, SECOND, restock, sell_out, zones_of_groups
from restarting import SCRIPT, await_run, crash, hosts_of_run, slice_ids, train
from scheduling import ONE, QUICK, TWO
from scheduling import assert_waits, cancel, cluster, hold, occupy, pairs, state, status, submit
from tasks import as_on_a_tpu

EXAMPLES = Path(__file__).resolve().parents[2] / "contrib/examples"
BY_AGE = QUICK + "PriorityType=priority/basic\n"

# A node set of three slices, and a job that takes one to three.
TPUS = ("d Hosts=3", [f"{ONE},slices=1-3,grow=0:01"])
STATIC = ("d Mode=static Topology=2x2x1 Hosts=3", TPUS[1])
GPUS = ("d Type=l4x1 Hosts=3", ["--layout=l4x1,grow=0:01", "-N1-3"])


@pytest.mark.parametrize("node_set", ["d Hosts=6", pairs("d", 3)], ids=["dynamic", "static"])
def test_it_shrinks_at_once_and_grows_back_with_a_right_environment(start_lab, node_set):
    lab = start_lab(cluster(node_set), slurm_conf=BY_AGE)
    if "static" in node_set:
        lab.wait_until(lambda: status(lab)["node_sets"][0]["ready_hosts"] == 6, "the slices")
    job = train(lab, f"{TWO},slices=2-8,grow=0:01", "--ntasks-per-node=1", user="nobody")

    def check(run, count):
        tasks = await_run(lab, job, run)
        shared = {(layout, total, slices) for layout, total, _, slices, _ in tasks}
        assert shared == {(f"v5p=2x2x2,slices={count}", str(2 * count), str(count))}
        assert sorted(task[2] for task in tasks) == sorted([*map(str, range(count))] * 2)

    check(0, 3)
    first = slice_ids(lab, job)
    behind = submit(lab, TWO)
    hold(lab, "boot", "on")
    hold(lab, "deletion", "on")
    crash(lab, "lab-d-0")
    check(1, 2)
    rest = slice_ids(lab, job)
    assert rest < first

    hold(lab, "deletion", "off")
    hold(lab, "boot", "off")
    check(2, 3)
    assert rest < slice_ids(lab, job)
    assert "starts again, because it can now have 3 slices in place of 2" in lab.output(job)
    assert state(lab, behind) == "PENDING"
    assert finish(lab, job)["Restarts"] == "2"


def test_a_gpu_job_shrinks_and_grows_too(start_lab):
    lab = start_lab(cluster(GPUS[0]), slurm_conf=BY_AGE)
    hold(lab, "boot", "on")
    job = train(lab, *GPUS[1], "--ntasks-per-node=1")
    # VMs that are still booting count as granted.
    lab.wait_until(lambda: lab.job(job)["NodeList"] == "lab-d-[0-2]", "all three hosts")
    hold(lab, "boot", "off")
    hosts = hosts_of_run(lab, job, 0)
    assert len(hosts) == 3
    hold(lab, "boot", "on")
    crash(lab, hosts[0])
    assert hosts_of_run(lab, job, 1) == hosts[1:]
    hold(lab, "boot", "off")
    assert hosts_of_run(lab, job, 2) == hosts


@pytest.mark.parametrize(
    "node_set, options, two_slices, more",
    [(*TPUS, "8", []), (*TPUS, "8", ["--array=0"]), (*GPUS, "2", []), (*GPUS, "2", ["--array=0"])],
    ids=["tpus", "tpus-array", "gpus", "gpus-array"],
)
def test_it_starts_with_what_the_cloud_grants(start_lab, node_set, options, two_slices, more):
    lab = start_lab(cluster(node_set), slurm_conf=QUICK)
    metric = "gpus" if node_set is GPUS[0] else "chips"
    cloud(lab, "quota", metric, two_slices)
    job = train(lab, *options, *more, "--output=slurm-%A.out")
    assert len(hosts_of_run(lab, job, 0)) == 2
    cloud(lab, "quota", metric, "off")
    assert len(hosts_of_run(lab, job, 1)) == 3


def test_all_its_slices_are_in_the_zone_that_granted_the_first(start_lab):
    lab = start_lab(cluster(f"d Hosts=3 Zones={FIRST},{SECOND}"), slurm_conf=QUICK)
    sell_out(lab, FIRST)
    said = lab.run("srun", f"{ONE},slices=1-3", "printenv", "SLURM_JOB_LAYOUT").stdout
    assert said.split() == ["v5p=2x2x1,slices=3"] * 3
    lab.wait_until(lambda: zones_of_groups(lab) == [SECOND] * 3, "the race to end")


@pytest.mark.parametrize("node_set, options", [TPUS, STATIC, GPUS], ids=["tpus", "static", "gpus"])
def test_it_grows_only_into_what_no_job_ahead_needs(start_lab, node_set, options):
    lab = start_lab(cluster(node_set), slurm_conf=BY_AGE)
    one = options[0].partition(",")[0]
    others = [occupy(lab, one), occupy(lab, one)]
    job = train(lab, *options)
    assert len(hosts_of_run(lab, job, 0)) == 1
    two = [one, "-N2"] if node_set is GPUS[0] else [f"{one},slices=2"]
    ahead = submit(lab, *two, "--nice=-100")
    cancel(lab, others[0])
    assert_waits(lab, ahead)
    cancel(lab, others[1])
    lab.wait_for_job(ahead, "RUNNING")
    assert lab.job(job)["Restarts"] == "0"

    restart_slurmctld(lab)
    cancel(lab, ahead)
    assert len(hosts_of_run(lab, job, 1)) == 3


@pytest.mark.parametrize("node_set, options", [TPUS, GPUS], ids=["tpus", "gpus"])
def test_a_restart_takes_no_more_than_it_had_if_a_job_ahead_waits(start_lab, node_set, options):
    lab = start_lab(cluster(node_set), slurm_conf=BY_AGE)
    one = options[0].partition(",")[0]
    three = [one, "-N3"] if node_set is GPUS[0] else [f"{one},slices=3"]
    other = occupy(lab, one)
    job = train(lab, f"{options[0]},stall=0:10", *options[1:])
    hosts = hosts_of_run(lab, job, 0)
    submit(lab, *three, "--nice=-100")
    cancel(lab, other)
    assert len(hosts_of_run(lab, job, 1)) == len(hosts) == 2


def test_it_does_not_grow_before_its_time_or_if_it_cannot_be_requeued(start_lab):
    lab = start_lab(cluster("d Hosts=6 KeepWarm=0"), slurm_conf=BY_AGE)
    in_the_way = occupy(lab, f"{ONE},slices=3")
    jobs = []
    for options in ([""], [",grow=0", "--no-requeue"], [",grow=0"]):
        others = [f"lab-d-{host}" for host in range(3 + len(jobs) + 1, 6)]
        update_drain(lab, others, "drain")
        jobs.append(train(lab, f"{ONE},slices=1-2{options[0]}", *options[1:]))
        assert len(hosts_of_run(lab, jobs[-1], 0)) == 1
        update_drain(lab, others, "undrain")
    cancel(lab, in_the_way)
    assert len(hosts_of_run(lab, jobs[2], 1)) == 2
    lab.wait_until(lambda: len(status(lab)["slices"]) == 4, "the other slices to go")
    assert [lab.job(job)["Restarts"] for job in jobs] == ["0", "0", "1"]


def update_drain(lab, hosts, verb):
    if hosts:
        lab.run("scontrol", "update", f"nodename={','.join(hosts)}", f"state={verb}", "reason=test")


def test_a_sold_out_zone_costs_a_running_job_nothing(start_lab):
    lab = start_lab(cluster(TPUS[0]), slurm_conf=BY_AGE)
    job = train(lab, *TPUS[1])
    hosts = hosts_of_run(lab, job, 0)
    sell_out(lab, FIRST)
    crash(lab, hosts[1])
    rest = hosts_of_run(lab, job, 1)
    lab.wait_until(lambda: "waiting for capacity" in lab.run("sslice", "status").stdout, "an order")
    assert (lab.job(job)["Restarts"], len(rest)) == ("1", 2)
    restock(lab, FIRST)
    assert hosts_of_run(lab, job, 2) == hosts


def test_options_that_fix_its_size_are_refused(start_lab):
    lab = start_lab(cluster("d Hosts=4", GPUS[0].replace("d ", "g ")))
    for options, words in [
        ([f"{ONE},slices=1-3", "-n3"], "leave out -n"),
        ([f"{ONE},slices=1-3", "-N2"], "1 to 3 hosts, which -N does not allow"),
        ([f"{ONE},slices=1-3", ":", ONE], "no range of slices"),
        ([f"{ONE},slices=5-8"], "no node set can ever serve it"),
        (["--layout=l4x1,grow=5", "-N2"], "such as -N 2-8"),
    ]:
        refused = lab.run("sbatch", *options, input=f"#!/bin/sh\n{SCRIPT}", check=False)
        assert refused.returncode != 0 and words in refused.stderr
    refused = lab.run("srun", f"{ONE},stall=5", "true", check=False)
    assert "only a batch job can be restarted" in refused.stderr


def test_jax_goes_from_four_slices_to_three_and_back_to_the_same_result(start_lab, python_with_jax):
    lab = start_lab(cluster("d Hosts=4"), slurm_conf=QUICK)
    program = f"{python_with_jax} {EXAMPLES}/elastic_train.py --save-every=50"
    # The test says where to stop only once it has seen the first two runs.
    (lab.home / "train").write_text(
        '[ "${SLURM_RESTART_COUNT:-0}" = 2 ] || exec ' + program + ' --steps=99999999 "$@"\n'
        "until [ -s steps ]; do sleep .2; done; exec " + program + ' --steps=$(cat steps) "$@"\n'
    )
    submission = [f"{ONE},slices=2-4,grow=0:01", EXAMPLES / "elastic.sh", "sh", "train"]
    job = int(lab.run("sbatch", "--parsable", *submission, env=as_on_a_tpu(lab)).stdout)

    def await_saves(hosts):
        pattern = rf"from step \d+ on {hosts} hosts\n(.*\n)*?(saving step.*\n(.*\n)*?){{2}}"
        lab.wait_until(lambda: re.search(pattern, lab.output(job)), f"saves on {hosts} hosts", 300)

    await_saves(4)
    hold(lab, "boot", "on")
    crash(lab, "lab-d-0")
    await_saves(3)
    hold(lab, "boot", "off")
    lab.wait_until(lambda: lab.job(job)["Restarts"] == "2", "the job to grow", 300)
    saved = int(re.findall(r"saving step (\d+)", lab.output(job))[-1])
    (lab.home / "steps").write_text(str(saved + 20))
    lab.wait_for_job(job)
    runs = re.findall(r"from step (\d+) on (\d) hosts", lab.output(job))
    assert [hosts for _, hosts in runs] == ["4", "3", "4"]
    assert 0 < int(runs[1][0]) < int(runs[2][0]) == saved

    command = [*program.split(), f"--steps={saved + 20}", "--checkpoints=undisturbed"]
    undisturbed = lab.run("srun", ONE, *command, env=as_on_a_tpu(lab)).stdout
    result = r"total loss (\S+), mean weight (\S+)"
    ours, theirs = (re.search(result, text).groups() for text in (lab.output(job), undisturbed))
    assert [*map(float, ours)] == pytest.approx([*map(float, theirs)], rel=1e-5)
