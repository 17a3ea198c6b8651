"""Sets that are paused, or whose slices end too soon, take no job of any kind, and say so."""

import re
import time

import pytest
from scheduling import ONE, QUICK, assert_waits, cluster, finish, slices
from submitting import held, refusal


@pytest.fixture
def lab(start_lab):
    return start_lab(
        cluster(
            "s Mode=static Topology=2x2x1 Hosts=1 MaxLifetime=2:00:01",
            "g Type=l4 Hosts=1 MaxLifetime=2:00:00",
        ),
        slurm_conf=QUICK,
    )


def wait_for_reason(lab, job, words):
    reason = ["squeue", "--noheader", f"--jobs={job}", "--format=%r"]
    lab.wait_until(lambda: words in lab.run(*reason).stdout, f"the reason of job {job}")


def test_a_paused_set_starts_no_gpu_job_until_it_is_resumed(lab):
    lab.run("sslice", "pause", "g")
    jobs = [lab.sbatch("--time=5", *job) for job in (["--layout=l4"], ["-p", "g"])]
    assert_waits(lab, jobs[0])
    for job in jobs:
        wait_for_reason(lab, job, "node set g is paused")
    lab.run("sslice", "resume", "g")
    for job in jobs:
        assert "paused" not in lab.wait_for_job(job)["AdminComment"]

    for job in (["--layout=l4", "--time=120"], ["--layout=l4"], ["-p", "g", "--time=1-0"]):
        assert "MaxLifetime is 0-02:00" in refusal(lab, "srun", *job, "true")
    job = held(lab, "--layout=l4", "--time=5")
    refusal(lab, "scontrol", "update", f"job={job}", "TimeLimit=180")


def test_a_static_slice_takes_only_jobs_that_end_before_it_does(lab):
    lab.wait_until(lambda: slices(lab), "the static slice")
    ends = int(re.search(r"expires=(\d+)", lab.node("lab-s-0")["Comment"])[1])
    lab.wait_until(lambda: time.time() + 7200 > ends + 1, "less than two hours to be left")
    for options in ([ONE], ["-p", "s"]):
        job = lab.sbatch("--time=120", *options)
        wait_for_reason(lab, job, "minutes, before the job's time limit")
        assert finish(lab, "--time=30", *options) == "lab-s-0"
        assert_waits(lab, job)
        lab.run("scancel", job)
