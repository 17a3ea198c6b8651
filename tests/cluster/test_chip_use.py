"""How busy a job's chips are, from the lab's stand-ins for libtpu and NVML."""

import pytest
from lifecycle import finish
from receipts import receipt
from scheduling import ONE, QUICK, TWO, cluster, status

UNTIL = "--until go-$SLURM_JOB_ID"
NOTICE = "have been idle for 0:04"


def await_duty(lab, job, chips):
    """Returns the job's figures once a report has that many chips."""
    lab.wait_until(lambda: f" chips={chips} " in lab.job(job)["AdminComment"], "all its hosts")
    return receipt(lab, job, user="nobody")["chips"]


def test_tpus_show_their_use_count_against_a_stall_and_are_told_of_idling(start_lab):
    lab = start_lab(cluster("d Hosts=7 IdleNotice=0:04"), slurm_conf=QUICK)

    def start(layout, task):
        return lab.sbatch(layout, script=f"srun sh -c '{task}'", user="nobody")

    # Only its second host works, and it prints nothing.
    busy = start(f"{TWO},stall=0:12", f"use-chips $((SLURM_PROCID * 80)) --memory 25 {UNTIL}")
    idle = start(TWO, f"use-chips 0 {UNTIL}")
    half_known = start(TWO, f"[ $SLURM_PROCID = 0 ] && use-chips 0 {UNTIL} || sleep infinity")
    stalled = start(f"{ONE},stall=0:14", f"use-chips 0 {UNTIL}")

    chips = await_duty(lab, busy, 8)
    assert (chips["duty"], chips["memory"], chips["idle"]) == (0.4, 0.25, False)
    lab.wait_until(lambda: NOTICE in lab.output(idle), "the notice")
    lab.wait_until(lambda: "stall time" in lab.output(stalled), "the stall")
    by_job = {entry["job"]: entry for entry in status(lab)["slices"]}
    assert [by_job[job]["duty"] for job in (busy, idle, half_known)] == [0.4, 0, 0]
    assert "40%" in lab.run("sslice", "status", user="games").stdout
    assert receipt(lab, idle)["chips"]["idle"] and lab.output(idle).count(NOTICE) == 1
    assert lab.output(busy) == lab.output(half_known) == ""

    finish(lab, busy)
    assert receipt(lab, busy)["chips"]["duty"] is None
    assert "% busy" in (lab.home / f"slurm-{busy}.out").read_text()


def test_jobs_that_share_a_vm_are_each_judged_by_their_own_gpus(start_lab):
    lab = start_lab(cluster("g Type=l4x4 Hosts=1 IdleNotice=0:04"), slurm_conf=QUICK)
    busy = lab.sbatch("--layout=l4x1", script=f"srun use-chips 90 {UNTIL}", user="nobody")
    lab.wait_for_job(busy, "RUNNING")
    idle = lab.sbatch("--layout=l4x2", script="sleep infinity", user="nobody")

    lab.wait_until(lambda: NOTICE in lab.output(idle), "the notice")
    lab.wait_until(lambda: await_duty(lab, busy, 1)["duty"] == 0.9, "its own GPU's duty")
    assert await_duty(lab, idle, 2)["mean_duty"] == 0
    assert status(lab)["slices"][0]["duty"] == pytest.approx(0.3)
    forged = ["scontrol", "update", f"JobId={idle}", "Comment=slices:chips chips=2 duty=1"]
    assert lab.run(*forged, user="nobody", check=False).returncode != 0
