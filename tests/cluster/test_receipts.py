"""sslice job: where a job's time went and what it cost, for its owner."""

import re

import pytest
from accounting import needs_database, start_accounting
from lifecycle import finish
from planning import FIRST, SECOND, await_queued, restock, sell_out
from receipts import await_seconds, receipt
from restarting import crash, hosts_of_run, train
from scheduling import ONE, QUICK, TWO, cluster, hold, occupy, submit
from trainers import preempt_last_host


def test_a_receipt_has_each_run_and_each_cause_of_lost_time(start_lab):
    lab = start_lab(cluster(f"d Hosts=3 Capacity=spot Zones={SECOND} Price=1800"), slurm_conf=QUICK)
    first = occupy(lab, TWO)
    job = train(lab, TWO, "-J", "=\x1b[2J", user="nobody")
    await_seconds(lab, job, "queue")
    assert receipt(lab, job)["runs"] == []
    lab.run("scancel", first)
    hosts_of_run(lab, job, 0)
    await_seconds(lab, job, "running")

    sell_out(lab, SECOND)
    preempt_last_host(lab, job)
    await_queued(lab, job)
    await_seconds(lab, job, "capacity")
    hold(lab, "boot", "on")
    restock(lab, SECOND)
    await_seconds(lab, job, "boot")
    hold(lab, "boot", "off")
    down = hosts_of_run(lab, job, 1)[-1]
    lab.run("scontrol", "update", f"JobId={job}", "AdminComment=ticket 7")
    lab.run("scontrol", "update", f"NodeName={down}", "State=down", "Reason=test")
    hosts_of_run(lab, job, 2)
    assert receipt(lab, job)["hourly_cost"] == 3600
    finish(lab, job)

    ended = receipt(lab, job, user="nobody")
    assert [(r["layout"], r["zone"], r["capacity"]) for r in ended["runs"]] == 3 * [
        ("v5p=2x2x2", SECOND, "spot")
    ]
    assert [run["ended_by"] for run in ended["runs"]] == ["preemption", "fault", "completed"]
    assert "preempted" in ended["runs"][0]["cause"] and down in ended["runs"][1]["cause"]
    seconds = ended["seconds"]
    assert seconds["faults"] > 0 and seconds["restarts"] > 0
    assert sum(seconds.values()) == sum(span["seconds"] for span in ended["timeline"])
    on_vms = sum(seconds.values()) - seconds["queue"] - seconds["capacity"]
    assert ended["goodput"] == pytest.approx(seconds["running"] / on_vms)
    assert seconds["running"] + 1 <= ended["cost"] <= on_vms
    assert ended["chips"] is None

    page = lab.run("sslice", "job", job, user="nobody").stdout
    assert max(map(len, page.splitlines())) <= 80 and "\x1b" not in page
    for cause in seconds:
        assert re.search(rf"^{cause} +[.#]*#[.#]* +\d+:\d\d$", page, re.M), page
    log = (lab.home / f"slurm-{job}.out").read_text().splitlines()
    assert re.fullmatch(rf"slices: job {job} ran \S+ in 3 runs; .*goodput \d+%; cost .*", log[-1])
    assert sum("goodput" in line for line in log) == 1


def test_ids_privacy_and_a_log_without_a_receipt(start_lab):
    lab = start_lab(cluster("d Hosts=2"), slurm_conf=QUICK + "PrivateData=jobs\n")
    array = lab.sbatch(
        ONE, "--array=1-2", script="exit $((SLURM_ARRAY_TASK_ID - 1))", user="nobody"
    )
    for task, ending in [(1, "completed"), (2, "failed")]:
        lab.wait_until(lambda: not lab.run("squeue", "-h").stdout, "the array's end")
        own = receipt(lab, f"{array}_{task}", user="nobody")
        assert [run["ended_by"] for run in own["runs"]] == [ending] and own["cost"] is None

    assert "payer=" not in lab.run("scontrol", "show", "nodes").stdout
    for typed, user, words in [
        (f"{array}_1", "games", "that you may see"),
        (999, "nobody", "without slurmdbd"),
        ("1;id", "nobody", "is no job id"),
    ]:
        refused = lab.run("sslice", "job", typed, user=user, check=False)
        assert (refused.returncode, refused.stdout) == (1, "") and words in refused.stderr

    quiet = lab.sbatch(ONE, script="echo 1", env={"SLURM_SLICES_RECEIPT": "off"})
    lab.wait_for_job(quiet)
    assert (lab.home / f"slurm-{quiet}.out").read_text() == "1\n"
    held = submit(lab, ONE, "--hold", "--array=3-9")
    page = lab.run("sslice", "job", f"{held}_5").stdout
    assert page.startswith(f"job {held}_5 ") and "no slice" in page


def test_a_heterogeneous_jobs_receipt_has_the_cost_of_all_components(start_lab):
    lab = start_lab(
        cluster("d Hosts=3 Price=3600"), slurm_conf="SchedulerParameters=bf_interval=1\n"
    )
    job = lab.sbatch(ONE, ":", TWO, script="sleep 3")
    lab.wait_for_job(job)
    whole, second = receipt(lab, job), receipt(lab, f"{job}+1")
    assert (whole["full_id"], second["cost_of_all_components"]) == (f"{job}+0", None)
    assert whole["cost_of_all_components"] == whole["cost"] + second["cost"]
    assert "2 components, which cost" in lab.run("sslice", "job", job).stdout
    logged = re.search(r"cost ([\d.]+);", (lab.home / f"slurm-{job}.out").read_text())
    assert float(logged[1]) >= 9


@needs_database
def test_slurmdbd_keeps_a_receipt_after_slurm_has_forgotten_the_job(start_lab):
    lab = start_lab(cluster("d Hosts=2 Price=1800"), slurm_conf=QUICK)
    start_accounting(lab, "MinJobAge=2\nPrivateData=jobs\n")
    job = train(lab, TWO, "-J", "a|b", user="nobody")
    crash(lab, hosts_of_run(lab, job, 0)[-1])
    hosts_of_run(lab, job, 1)
    await_seconds(lab, job, "running", receipt(lab, job)["seconds"]["running"] + 2)
    finish(lab, job)
    before = receipt(lab, job)

    def is_forgotten():
        return lab.run("scontrol", "show", "job", job, check=False).returncode != 0

    lab.wait_until(is_forgotten, "Slurm to forget the job")
    kept = receipt(lab, job, user="nobody")
    assert [(r["zone"], r["ended_by"]) for r in kept["runs"]] == [
        (FIRST, "fault"),
        (FIRST, "completed"),
    ]
    assert (kept["name"], kept["state"]) == ("a|b", "COMPLETED")
    assert kept["cost"] == pytest.approx(before["cost"], abs=1)
    assert kept["seconds"] == pytest.approx(before["seconds"], abs=1)
    assert lab.run("sslice", "job", job, user="games", check=False).returncode == 1
