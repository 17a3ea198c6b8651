"""A job that has run nothing pays nothing for what happens to its slices."""

import pytest
from driver import wait_until
from lifecycle import PATIENT, TWO_HOSTS, await_slice, await_start, cloud, config, finish


@pytest.fixture
def lab(start_lab):
    return start_lab(
        config(a="Hosts=4 Capacity=spot") + "NodeSet=g Type=l4x2 Hosts=1 Zones=us-east5-a\n"
    )


def test_a_slice_that_is_lost_while_its_job_waits_for_another_is_made_again(lab):
    lab.run("srun", TWO_HOSTS, "true")
    cloud(lab, "hold", "activation", "on")
    job = lab.sbatch(f"{TWO_HOSTS},slices=2", "--no-requeue")
    lab.wait_for_job(job, "CONFIGURING")
    cloud(lab, "fault", "preempt", "lab-a-0")
    wait_until(lambda: "was lost" in lab.job(job)["AdminComment"], "the loss")
    assert lab.job(job)["JobState"] == "CONFIGURING"
    cloud(lab, "hold", "activation", "off")
    assert lab.wait_for_job(job)["Restarts"] == "0"


def test_a_step_that_was_let_in_early_goes_with_the_vms_that_are_made_again(lab):
    job = lab.sbatch(TWO_HOSTS, script=f"srun true && {PATIENT}")
    await_start(lab, job)
    first = await_slice(lab, "a", "ready")
    cloud(lab, "hold", "activation", "on")
    cloud(lab, "fault", "crash", "lab-a-1")
    await_slice(lab, "a", "ordered", "VMs being made", other_than=first)
    wait_until(lambda: "NOT_RESPONDING" not in lab.node("lab-a-0")["State"], "the host to boot")

    # Slurm makes only a job's very first step wait for its nodes, and this job's numbers go on.
    lab.run("lab", "exec", "lab-a-0", "--", "sh", "-c", f"srun --jobid={job} sleep 600 >&- 2>&- &")
    wait_until(lambda: lab.run("squeue", "-hs").stdout, "the step")
    cloud(lab, "fault", "preempt", "lab-a-0")
    wait_until(lambda: not lab.run("squeue", "-hs").stdout, "the step to go")
    cloud(lab, "hold", "activation", "off")

    await_start(lab, job, restarts=1)
    assert finish(lab, job)["Restarts"] == "1"


def test_a_quota_holds_only_the_first_job_of_a_vm_and_changes_no_job(lab):
    lab.run("lab", "kill", "sliced")
    (lab.home / "log").write_text("stale\n")
    first = lab.sbatch("--layout=l4x1", "--no-requeue")
    lab.wait_for_job(first, "CONFIGURING")
    sharer = lab.sbatch("--layout=l4x1", "--no-requeue", "--output=log", script="echo fresh")
    lab.wait_for_job(sharer, "CONFIGURING")
    cloud(lab, "quota", "chips", "1")
    lab.run("lab", "start", "sliced")
    wait_until(lambda: lab.job(first)["Priority"] == "0", "the first to be held")
    wait_until(lambda: lab.job(sharer)["Priority"] == "0", "the other to ask, and be held too")
    cloud(lab, "quota", "chips", "off")
    lab.run("scontrol", "release", f"{first},{sharer}")
    for job in (first, sharer):
        fields = lab.wait_for_job(job)
        assert (fields["Restarts"], fields["Requeue"]) == ("0", "0")
    assert lab.read_log("log") == "fresh\n"
