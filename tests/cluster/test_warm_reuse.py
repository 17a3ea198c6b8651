"""A dynamic slice outlives its job, until its time is up or another shape needs its hosts."""

from scheduling import FOUR, INSERT, ONE, QUICK, TWO
from scheduling import cancel, cluster, finish, hold, nodes, occupy, queue, slices, state, submit
from scheduling import wait_for_words


def changes(lab):
    """The counts of the calls to the cloud that do more than look."""
    looking = ("get", "list", "aggregatedList", "listManagedInstances", "listErrors", "wait")
    return {call: n for call, n in lab.calls().items() if call.split(".")[-1] not in looking}


def groups(lab):
    return len(lab.cloud()["groups"])


def test_ten_jobs_in_a_row_cost_one_slice(start_lab):
    lab = start_lab(cluster("d Hosts=4"))
    hosts = finish(lab, TWO)
    after_first = changes(lab)
    assert after_first[INSERT] == 1
    assert {finish(lab, TWO) for _ in range(5)} == {hosts}
    for _ in range(4):
        assert lab.run("srun", TWO, "printenv", "SLURM_JOB_NODELIST").stdout.split() == [hosts] * 2
    assert changes(lab) == after_first


def test_a_job_waits_for_an_epilog_rather_than_have_a_slice_made(start_lab):
    lab = start_lab(cluster("first Hosts=2", "d Hosts=4"), slurm_conf=QUICK)
    gate, epilog = lab.home / "gate", lab.home / "epilog"
    epilog.write_text(f"#!/bin/sh\nuntil [ -e {gate} ]; do sleep 0.1; done\n")
    epilog.chmod(0o755)
    with (lab.conf / "slurm.conf").open("a") as conf:
        conf.write(f"Epilog={epilog}\n")
    lab.run("scontrol", "reconfigure")

    first = lab.sbatch(TWO, "-pd")
    lab.wait_until(lambda: queue(lab).get(str(first)) == "COMPLETING", "the epilog")
    second = lab.sbatch(TWO)
    wait_for_words(lab, second, "epilog")
    gate.touch()
    assert lab.wait_for_job(second)["NodeList"] == nodes(lab, first)
    assert changes(lab)[INSERT] == 1


def test_a_slice_goes_when_keep_warm_runs_out_but_not_under_a_job(start_lab):
    lab = start_lab(cluster("d Hosts=4 KeepWarm=0:02"))
    job = occupy(lab, TWO)
    kept = slices(lab)
    finish(lab, ONE)
    lab.wait_until(lambda: groups(lab) == 1, "the idle slice to go")
    assert (state(lab, job), slices(lab)) == ("RUNNING", kept)
    cancel(lab, job)
    lab.wait_until(lambda: groups(lab) == 0, "the other slice to go")
    lab.wait_until(lambda: lab.run("sinfo", "-ho%t").stdout == "idle~\n", "all to be powered down")


def test_another_shape_gets_the_hosts_at_once_and_keeps_them(start_lab):
    lab = start_lab(cluster("d Hosts=4 KeepWarm=INFINITE"), slurm_conf=QUICK)
    finish(lab, TWO)
    hold(lab, "deletion", "on")
    asked = submit(lab, FOUR, "--nice=1000")
    wait_for_words(lab, asked, "hosts being reshaped")
    latecomer = submit(lab, TWO)
    hold(lab, "deletion", "off")
    lab.wait_for_job(asked, "RUNNING")
    assert state(lab, latecomer) == "PENDING"
    assert (groups(lab), changes(lab)[INSERT]) == (1, 2)


def test_the_slices_that_cost_least_to_make_again_are_retired(start_lab):
    lab = start_lab(cluster("d Hosts=7"))
    cancel(lab, *[occupy(lab, layout) for layout in (FOUR, ONE, ONE)])
    large, *small = slices(lab)
    finish(lab, TWO)
    left = slices(lab)
    assert large in left
    assert len(left.keys() & small) == 1


def test_users_share_warm_slices_unless_the_site_forbids_it(start_lab):
    lab = start_lab(cluster("open Hosts=2", "own Hosts=2 ReuseAcrossUsers=no"))

    def slice_for(user, name):
        hosts = lab.hostnames(finish(lab, TWO, "-p", name, user=user))
        return next(key for key, value in slices(lab).items() if value == hosts)

    assert slice_for("daemon", "open") == slice_for("bin", "open")
    first = slice_for("daemon", "own")
    assert slice_for("daemon", "own") == first
    assert slice_for("bin", "own") != first
