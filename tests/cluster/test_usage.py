"""`sslice usage` counts what the controller saw, whatever else was running at the time."""

import time

import pytest
from driver import wait_until
from lifecycle import PATIENT, await_save, await_start, finish
from scheduling import QUICK, TWO, cluster, occupy, pairs
from watching import usage


def named(report, part, name):
    return next(entry for entry in report[part] if entry["name"] == name)


def chip_seconds(entry, use="busy"):
    return entry[f"{use}_chip_hours"] * 3600


def test_a_job_is_charged_for_its_run_even_while_sliced_is_down(start_lab):
    lab = start_lab(cluster(pairs("s", 1, "Price=900")), slurm_conf=QUICK)
    lab.run("lab", "kill", "sliced")
    before = time.time()
    job = lab.sbatch(TWO, "--account=physics", script=PATIENT, user="nobody")
    await_start(lab, job)
    started = time.time()
    wait_until(lambda: usage(lab)["users"] and time.time() > started + 1, "the job to be counted")
    finish(lab, job)
    report = usage(lab)

    (user,), (account,), (node_set,) = report["users"], report["accounts"], report["node_sets"]
    assert 8 <= chip_seconds(user) <= 8 * (time.time() - before)
    assert (user["name"], account["name"]) == ("nobody", "physics")
    assert chip_seconds(user) == chip_seconds(account) == chip_seconds(node_set)
    assert user["busy_cost"] == pytest.approx(user["busy_chip_hours"] / 4 * 900)
    later = usage(lab)["total"]
    assert chip_seconds(later) == chip_seconds(user)
    assert later["idle_cost"] > node_set["idle_cost"] > 0

    text = lab.run("sslice", "usage").stdout
    assert max(map(len, text.splitlines())) <= 80
    assert f"{user['busy_cost']:.2f}" in text.splitlines()[-1]
    days = ["--since", report["first_day"], "--until", report["last_day"]]
    assert usage(lab, *days)["users"] == [user]
    assert not usage(lab, "--until=2020-01-01")["users"] + usage(lab, "--since=9999-01-01")["users"]
    for options, user, words in [
        (["--since=yesterday"], None, "write one like"),
        (["--since=2026-02-01", "--until=2026-01-01"], None, "swap them"),
        (["--since=2020-01-01"], "nobody", "ask the admin for earlier ones"),
    ]:
        refused = lab.run("sslice", "usage", *options, user=user, check=False)
        assert refused.returncode == 1 and words in refused.stderr


def test_a_vm_is_shared_by_gpus_or_else_by_cpus(start_lab):
    lab = start_lab(cluster("g Type=a100x4 Hosts=1", "c Type=cpu Hosts=1"), slurm_conf=QUICK)
    occupy(lab, "-pg", "--gres=gpu:1", "-c20", "--account=one")
    occupy(lab, "-pg", "--gres=gpu:2", "--account=two")
    occupy(lab, "-pc", "-c2", "--account=cpu")
    first = usage(lab)

    def growth(part, name, key):
        return (named(second, part, name)[key] - named(first, part, name)[key]) * 3600

    start = time.time()
    wait_until(lambda: time.time() > start + 1, "a second to pass")
    second = usage(lab)
    elapsed = growth("accounts", "one", "busy_chip_hours")
    assert elapsed >= 1
    assert [
        growth("accounts", "two", "busy_chip_hours"),
        growth("node_sets", "g", "idle_chip_hours"),
        growth("accounts", "cpu", "busy_host_hours"),
    ] == pytest.approx([2 * elapsed, elapsed, elapsed / 2], abs=0.02)
    assert second["total"]["busy_cost"] is None


def test_the_count_outlives_the_controller_and_a_torn_file(start_lab):
    lab = start_lab(cluster(pairs("s", 1), "d Hosts=1"), slurm_conf=QUICK)
    occupy(lab, TWO)
    await_save(lab)
    earliest = time.time()
    first = chip_seconds(usage(lab)["total"])
    latest = time.time()
    lab.run("lab", "kill", "slurmctld")
    with max((lab.state / "slices/usage").glob("2*")).open("a") as file:
        file.write("set=s capacity=on-demand user=0 host_ms=1 chip_ms=99999999")
    assert "what slurmctld last saved" in lab.run("sslice", "usage").stderr
    lab.run("lab", "start", "slurmctld")
    wait_until(lambda: not lab.run("sslice", "usage").stderr, "the controller to take charge")

    shortest = time.time() - latest
    grown = chip_seconds(usage(lab)["total"]) - first
    assert shortest - 0.01 <= grown / 8 <= time.time() - earliest + 0.01
