"""A bad host serves no job, and an admin can have Google repair it."""

import json

import pytest
from lifecycle import await_save, cloud, restart_slurmctld, vms
from restarting import hosts_of_run, train
from scheduling import ONE, QUICK, ZONE, cancel, cluster, hold, occupy, state, submit

# It fails as many times as there are files for.
CHECK = """#!/bin/sh
for file in "$(cat /run/slurm-conf/home)"/fail-*; do
    [ -e "$file" ] && rm "$file" && echo "the fan of $SLICES_NAME has stopped" && exit 1
done
exit 0
"""


def vm_ids(lab, node_set):
    return [vm["id"] for vm in vms(lab, node_set)]


@pytest.mark.parametrize("layout, kind", [(ONE, "v5p"), ("--layout=l4", "l4")])
def test_a_sites_script_has_a_host_replaced_before_a_job_and_between_two(start_lab, layout, kind):
    sets = cluster(f"d Type={kind} Hosts=1 HealthCheck=check.sh")
    lab = start_lab(sets, slurm_conf=QUICK, files={"check.sh": CHECK})
    (lab.conf / "home").write_text(str(lab.home))
    (lab.home / "fail-1").touch()
    first = occupy(lab, layout, "--no-requeue", user="nobody")
    assert "HealthCheck: the fan of lab-d-0 has stopped" in lab.job(first)["AdminComment"]

    before = vm_ids(lab, "d")
    second = submit(lab, layout, "--exclusive", "--no-requeue", user="games")
    (lab.home / "fail-2").touch()
    lab.run("scancel", first)
    lab.wait_until(lambda: lab.output(second), "the second job")
    assert vm_ids(lab, "d") != before
    assert [lab.job(job)["Restarts"] for job in (first, second)] == ["0", "0"]


def test_a_gpus_fault_is_found_when_a_job_ends_and_spares_the_jobs_that_run(start_lab):
    lab = start_lab(cluster("g Type=a100x2 Hosts=1"), slurm_conf=QUICK)
    for fault, words in [("link", "GPU 1 has 11 of 12 NVLinks up"), ("lost", "has 1 of 2 GPUs")]:
        job = lab.sbatch("--layout=a100", script=f"touch /dev/shm/lab-gpu-1-{fault}")
        lab.wait_until(lambda: words in lab.log("sliced"), f"the fault {fault}")
        assert (state(lab, job), lab.job(job)["Restarts"]) == ("COMPLETED", "0")

    stays = occupy(lab, "--layout=a100")
    before = vm_ids(lab, "g")
    lab.wait_for_job(lab.sbatch("--layout=a100", script="touch /dev/shm/lab-gpu-0-ecc"))
    lab.wait_until(lambda: "uncorrectable" in lab.node("lab-g-0").get("Reason", ""), "the drain")
    later = submit(lab, "--layout=a100")
    assert (state(lab, stays), state(lab, later)) == ("RUNNING", "PENDING")
    cancel(lab, stays)
    lab.wait_until(lambda: lab.output(later), "the later job")
    assert vm_ids(lab, "g") != before


def test_a_host_that_is_reported_is_deleted_only_when_google_has_taken_the_report(start_lab):
    sets = ["r Type=b200 Hosts=2 Capacity=reservation Reservation=r", "s Type=l4 Hosts=1"]
    lab = start_lab(cluster(*sets), slurm_conf=QUICK)
    cloud(lab, "reserve", "r", ZONE, "a4-highgpu-8g", 2, "--kind=dense")
    job = train(lab, "--layout=b200x8")
    [bad] = hosts_of_run(lab, job, 0)
    occupy(lab, "--layout=l4")

    def faulty(node, *options, **keywords):
        words = ["sslice", "faulty", node, '--reason=slow "links"', *options]
        return lab.run(*words, check=False, **keywords)

    assert "bound to a reservation" in faulty("lab-s-0").stderr
    assert "no VM that is in service" in faulty("lab-r-7").stderr
    assert "is no kind of fault" in faulty(bad, "--kind=hot").stderr
    assert faulty(bad, user="nobody").returncode == 1
    cloud(lab, "fail", "compute.instances.reportHostAsFaulty", 400)
    assert "the slice stays" in faulty(bad).stderr and state(lab, job) == "RUNNING"

    hold(lab, "reports", "on")
    assert faulty(bad, "--kind=slow").returncode == 0
    assert hosts_of_run(lab, job, 1) != [bad]
    await_save(lab, "l4")
    restart_slurmctld(lab)
    assert "reported host" in lab.run("sslice", "status").stdout
    assert {vm["name"]: vm["status"] for vm in vms(lab, "r")}[bad] == "RUNNING"
    hold(lab, "reports", "off")
    lab.wait_until(lambda: len(vms(lab, "r")) == 1, "its deletion")
    assert json.loads(lab.run("lab", "cloud", "repairs").stdout) == [
        {"vm": bad, "reasons": [{"behavior": "PERFORMANCE", "description": 'slow "links"'}]}
    ]
