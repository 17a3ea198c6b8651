"""What a job is told that it will cost, and what is then counted."""

import csv
import io
import json

import pytest
from lifecycle import await_empty, cloud, vms
from planning import FIRST, SECOND
from scheduling import ONE, QUICK, TWO, cancel, cluster, hold, occupy, submit
from watching import usage

PRICES = f"Capacity=on-demand,spot Zones={FIRST},{SECOND} Price=4,spot=2,{SECOND}/spot=1"


def test_sbatch_and_explain_say_what_a_job_would_cost(start_lab):
    lab = start_lab(
        cluster(
            f"d Hosts=6 {PRICES}",
            "g Type=a100x4 Hosts=4 Price=12 DefaultTime=30",
            "e Type=v6e Hosts=1",
        )
    )
    for options, words in [
        ([TWO, "-t90"], "2.00 to 8.00 an hour, and 3.00 to 12.00 for its time limit of 1:30:00"),
        ([f"{TWO},capacity=on-demand"], "the job costs 8.00 an hour, with no time limit"),
        ([f"{TWO},capacity=spot,zone={SECOND},slices=2-8"], "the job costs 4.00 to 6.00 an hour"),
        (["--layout=a100x1", "-N2-3"], "the job costs 6.00 to 9.00 an hour, and 3.00 to 4.50 for"),
        (
            ["--layout=a100x1", "--exclusive", "-t2-0"],
            "12.00 an hour, and 576.00 for its time limit of 2-00:00:00",
        ),
        ([f"{ONE},capacity=on-demand", "--array=1-9"], "each task costs 4.00"),
        (["--layout=v6e=2x2|v5p=2x2x1"], "some capacity that it may get has no price"),
    ]:
        for how in ("--test-only", "--hold"):
            assert words in lab.run("sbatch", how, *options, "--wrap=true", user="nobody").stderr
    assert "costs" not in lab.run("sbatch", "-H", "--layout=v6e=2x2", "--wrap=true").stderr

    said = lab.run("sslice", "explain", "-t", "1-0", "v5p=2x2x2,capacity=spot").stdout
    assert "2.00 to 4.00 an hour, and 48.00 to 96.00" in " ".join(said.split())
    cost = json.loads(lab.run("sslice", "explain", "--json", "-N2", "a100x2").stdout)["hourly_cost"]
    assert cost == {"least": 12, "most": 12, "complete": True}
    assert "as sbatch takes it" in lab.run("sslice", "explain", "-tsoon", "v5p", check=False).stderr


def test_a_new_price_does_not_rewrite_the_past(start_lab):
    lab = start_lab(
        cluster(f"d Hosts=1 KeepWarm=0 Zones={FIRST},{SECOND} Price=1,{SECOND}=3600"),
        slurm_conf=QUICK,
    )
    job = occupy(lab, f"{ONE},zone={SECOND}", "--account==1+1", user="nobody")
    assert vms(lab, "d")
    lab.wait_until(lambda: usage(lab)["users"], "the job to be counted")
    cancel(lab, job)
    await_empty(lab, "d")
    [before] = usage(lab)["users"]
    assert before["busy_cost"] == pytest.approx(before["busy_host_hours"] * 3600, abs=0.01)

    file = lab.conf / "slices.conf"
    file.write_text(file.read_text().replace("=3600", "=7"))
    lab.run("scontrol", "reconfigure")
    assert usage(lab)["users"] == [before]
    rows = list(csv.DictReader(io.StringIO(lab.run("sslice", "usage", "--csv").stdout)))
    [busy] = [row for row in rows if row["use"] == "busy"]
    assert (busy["account"], busy["user"]) == ("'=1+1", "nobody")
    assert float(busy["cost"]) == pytest.approx(before["busy_cost"], abs=1e-5)


def test_boots_and_deletions_cost_and_an_order_without_vms_does_not(start_lab):
    def cost():
        return usage(lab)["total"]["idle_cost"] or 0

    lab = start_lab(cluster(f"d Hosts=1 KeepWarm=0 Zones={FIRST} Price=3600"), slurm_conf=QUICK)
    cloud(lab, "stockout", FIRST, "on")
    job = submit(lab, ONE)
    lab.wait_until(lambda: "waiting for capacity" in lab.run("sslice", "status").stdout, "a wait")
    cancel(lab, job)
    await_empty(lab, "d")
    assert cost() == 0

    hold(lab, "boot", "on")
    hold(lab, "deletion", "on")
    cloud(lab, "stockout", FIRST, "off")
    job = submit(lab, ONE)
    lab.wait_until(lambda: cost() > 1, "the boot to cost")
    cancel(lab, job)
    lab.wait_until(lambda: " deleting " in lab.run("sslice", "status").stdout, "the deletion")
    so_far = cost()
    lab.wait_until(lambda: cost() > so_far + 1, "the deletion to cost")
    assert usage(lab)["total"]["busy_chip_hours"] == 0
    hold(lab, "deletion", "off")
    await_empty(lab, "d")
    assert cost() == cost()
