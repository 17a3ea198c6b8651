"""Budgets and max-cost=, and what users see of their own usage."""

import csv
import io
import json

import pytest
from lifecycle import await_empty, await_save, vms
from receipts import receipt
from scheduling import ONE, QUICK, TWO, assert_waits, cancel, cluster, occupy, pairs, state, status
from scheduling import hold, submit, wait_for_words

SAVES = "trap 'echo saved; exit' TERM; echo up; while :; do sleep .2; done"
NO_BACKFILL = "KillWait=1\nSchedulerParameters=bf_interval=3600,batch_sched_delay=0\n"


def usage_of(lab, *options, user=None):
    return json.loads(lab.run("sslice", "usage", "--json", *options, user=user).stdout)


def spent(lab):
    return usage_of(lab)["budgets"][0]["spent"]


def test_a_job_waits_or_is_refused_unless_its_worst_case_fits(start_lab):
    budget = "Budget=team Accounts=vision Limit=100 Period=month\n"
    lab = start_lab(
        cluster("d Hosts=8 Price=10", "g Type=l4x4 Hosts=2 Price=40") + budget,
        slurm_conf=NO_BACKFILL,
    )
    team = ["-A", "Vision"]
    refused = lab.run("sbatch", TWO, *team, "-t6:00:00", "--wrap=true", check=False).stderr
    assert "may cost 120.00, and budget team allows 100.00 a month; give it a shorter" in refused

    first = occupy(lab, TWO, *team, "-t3:00:00", user="nobody")
    waiting = [submit(lab, TWO, *team, "-t3:00:00", user="games") for _ in range(4)]
    said = wait_for_words(lab, waiting[0], "budget team has ")
    assert "the job may cost 60.00; let it wait, or give it a shorter --time" in said
    # Jobs behind those get past them, and an elastic one is as large as the rest pays for.
    other_team = occupy(lab, ONE, "-A", "speech", "-t2-0", user="games")
    elastic = occupy(lab, f"{ONE},slices=1-5", *team, "-t90", user="nobody")
    assert lab.job(elastic)["NumNodes"] == "2"
    one_gpu = occupy(lab, "--layout=l4x1", *team, "-t30")
    assert usage_of(lab)["budgets"][0]["reserved"] == pytest.approx(60 + 30 + 5, abs=1)
    assert len(vms(lab, "d")) == 5 and {state(lab, job) for job in waiting} == {"PENDING"}

    cancel(lab, first, elastic, one_gpu, other_team)
    lab.wait_for_job(waiting[0], "RUNNING")
    assert state(lab, waiting[1]) == "PENDING"


def test_a_job_without_a_limit_saves_and_ends_and_the_budget_outlasts_a_crash(start_lab):
    budget = "Budget=mine Users=nobody Limit=24 Period=month\n"
    lab = start_lab(cluster("d Hosts=2 Price=3600 KeepWarm=60") + budget, slurm_conf=QUICK)
    other = occupy(lab, ONE, user="games")
    job = lab.sbatch(ONE, script=SAVES, user="nobody")
    lab.wait_until(lambda: lab.output(job) and spent(lab) > 3, "some cost")
    await_save(lab)
    lab.run("lab", "kill", "slurmctld")
    lab.run("lab", "start", "slurmctld")

    assert lab.wait_for_job(job, "CANCELLED")["Restarts"] == "0"
    log = lab.output(job)
    assert "saved" in log and "budget mine is used up for this month" in log
    assert receipt(lab, job)["runs"][0]["ended_by"] == "budget"
    lab.wait_until(lambda: len(vms(lab, "d")) == 1, "its warm slice to go")
    assert spent(lab) >= 18 and spent(lab) >= receipt(lab, job)["cost"] - 2
    again = submit(lab, ONE, user="nobody")
    wait_for_words(lab, again, "too little for a job without a time limit")
    assert_waits(lab, again)
    assert state(lab, other) == "RUNNING"

    file = lab.conf / "slices.conf"
    file.write_text(file.read_text().replace("Limit=24", "Limit=5000"))
    lab.run("scontrol", "reconfigure")
    lab.wait_for_job(again, "RUNNING")


def test_jobs_that_do_not_say_their_size_or_length_are_held_to_the_budget(start_lab):
    lab = start_lab(
        cluster("g Type=l4x4 Hosts=8 Price=40") + "Budget=all Limit=100\n",
        slurm_conf="SchedulerParameters=bf_interval=1,batch_sched_delay=0\n",
    )
    for size in ["--gpus=12", "--ntasks=100"]:
        job = submit(lab, "-pg", size, "-t60")
        wait_for_words(lab, job, "the job may cost 120.00")
        cancel(lab, job)
    assert not vms(lab, "g")

    ranged = occupy(lab, "-pg", "-N1-8", "--exclusive", "-t30")
    assert lab.job(ranged)["NumNodes"] == "5"
    cancel(lab, ranged)

    # Only backfill tries the least time. It may raise the limit after the start, as is done here.
    hold(lab, "boot", "on")
    job = submit(lab, "--layout=l4x4", "-wlab-g-7", "-t1-0", "--time-min=10")
    lab.wait_for_job(job, "CONFIGURING")
    lab.run("scontrol", "update", f"JobId={job}", "TimeLimit=1-0")
    hold(lab, "boot", "off")
    lab.wait_until(lambda: lab.job(job)["TimeLimit"].startswith("02:"), "a limit that is paid for")


def test_a_job_that_is_stopped_as_it_boots_leaves_its_neighbours_running(start_lab):
    lab = start_lab(
        cluster("g Type=l4x2 Hosts=2 Price=3600") + "Budget=hers Users=nobody Limit=6\n",
        slurm_conf=QUICK,
    )
    other = occupy(lab, "--layout=l4x1", user="games")
    hold(lab, "boot", "on")
    job = submit(lab, "--layout=l4x1", "-N2", "--no-requeue", user="nobody")
    lab.wait_until(lambda: len(vms(lab, "g")) == 2, "its second VM")
    wait_for_words(lab, job, "budget hers has ")
    hold(lab, "boot", "off")
    lab.wait_until(lambda: len(vms(lab, "g")) == 1, "that VM to go")
    assert (state(lab, job), lab.job(job)["Restarts"]) == ("PENDING", "0")
    assert (state(lab, other), lab.job(other)["Restarts"]) == ("RUNNING", "0")


def test_a_budget_over_a_static_set_pauses_it(start_lab):
    lab = start_lab(
        cluster(pairs("s", 1, "Price=3600")) + "Budget=all Limit=12\n", slurm_conf=QUICK
    )
    lab.wait_until(lambda: status(lab)["node_sets"][0]["paused"], "the pause")
    lab.run("sslice", "resume", "--all", check=False)
    await_empty(lab, "s")
    wait_for_words(lab, submit(lab, TWO), "budget all")
    assert not vms(lab, "s")


def test_max_cost_ends_a_job_and_warm_time_is_its_users(start_lab):
    lab = start_lab(cluster("d Hosts=2 Price=3600", "e Type=v6e Hosts=1"), slurm_conf=QUICK)
    for layout, words in [("v6e=2x2,max-cost=5", "needs prices"), ("v5p,max-cost=$5", "currency")]:
        assert words in lab.run("sbatch", f"--layout={layout}", "--wrap=:", check=False).stderr
    other = occupy(lab, ONE, user="games")
    job = lab.sbatch(f"{ONE},max-cost=16", "--account==a", script=SAVES, user="nobody")
    lab.wait_for_job(job, "CANCELLED")
    assert "reached its max-cost of 16.00" in lab.output(job) and "saved" in lab.output(job)
    assert receipt(lab, job)["runs"][0]["ended_by"] == "max-cost"
    assert receipt(lab, job)["cost"] >= 11

    def own():
        [user] = usage_of(lab, user="nobody")["users"]
        return user

    ended = own()
    lab.wait_until(lambda: own()["idle_cost"] > ended["idle_cost"] + 1, "the warm slice to cost")
    assert (own()["name"], own()["busy_cost"]) == ("nobody", ended["busy_cost"])
    table = lab.run("sslice", "usage", "--csv", user="nobody").stdout
    rows = {(r["use"], r["account"], r["user"]) for r in csv.DictReader(io.StringIO(table))}
    assert rows == {("busy", "'=a", "nobody"), ("idle", "'=a", "nobody")}
    assert "Your chip-hours" in lab.run("sslice", "usage", user="nobody").stdout
    assert usage_of(lab, "--me")["users"] == [] and len(usage_of(lab)["users"]) == 2
    assert state(lab, other) == "RUNNING"
