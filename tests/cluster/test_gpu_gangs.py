"""A GPU job's VMs are placed together, on a fast network, and its tasks are told of both."""

import json
import re

import pytest
from lifecycle import cloud, vms
from planning import FIRST, SECOND, await_queued, restock, sell_out
from restarting import crash, hosts_of_run, train
from scheduling import QUICK, ZONE, assert_waits, cancel, cluster, hold, nodes, occupy, submit
from scheduling import wait_for_words

# As Google's package would leave it on the image.
GOOGLES_SCRIPT = """#!/bin/sh
echo 'export NCCL_NET=gIB NCCL_CROSS_NIC=0 OTHER=1' >/run/set_nccl_env.sh
"""
RDMA = "RDMANetwork=roce RDMASubnetworks=roce-[0-7] ExtraNICs=second=second"


def policies(lab):
    return {each["name"] for each in lab.cloud()["policies"]}


def policy_by_vm(lab, node_set):
    return {vm["name"]: vm["policy"] for vm in vms(lab, node_set)}


def variables(lab, *options, env=None):
    """Of each task, in the order of Slurm's hosts."""
    show = "import json, os; print(json.dumps(dict(os.environ)))"
    # Slurm passes a long line on in pieces, which would mix with those of other tasks.
    lab.run("srun", "-oenv-%t", *options, "python3", "-c", show, env=env, user="nobody")
    files = sorted(lab.home.glob("env-*"))
    tasks = [json.loads(file.read_text()) for file in files]
    for file in files:
        file.unlink()
    return tasks


def test_each_job_has_a_policy_that_a_replacement_joins_and_that_goes_with_its_vms(start_lab):
    sets = f"g Type=l4 Hosts=5 Zones={FIRST},{SECOND} KeepWarm=0"
    lab = start_lab("TemplateRetention=0:01\n" + cluster(sets), slurm_conf=QUICK)
    sell_out(lab, FIRST)
    first, second = (train(lab, "--layout=l4", "-N2", user=user) for user in ("nobody", "games"))
    kept, lost = hosts_of_run(lab, first, 0)
    others = hosts_of_run(lab, second, 0)
    single = occupy(lab, "--layout=l4")
    before = policy_by_vm(lab, "g")
    assert before[kept] == before[lost] != before[others[0]] == before[others[1]] != ""
    assert before[nodes(lab, single)] == ""

    lab.run("lab", "kill", "sliced")
    lab.run("lab", "start", "sliced")
    crash(lab, lost)
    assert {policy_by_vm(lab, "g")[host] for host in hosts_of_run(lab, first, 1)} == {before[kept]}
    hold(lab, "deletion", "on")
    lab.run("scancel", first, second, single)
    lab.wait_until(lambda: {vm["status"] for vm in vms(lab, "g")} == {"STOPPING"}, "deletions")
    assert policies(lab) == {before[kept], before[others[0]]}
    hold(lab, "deletion", "off")
    lab.wait_until(lambda: not policies(lab), "the policies to go")
    assert "left regions/" not in lab.log("sliced")

    restock(lab, FIRST)
    cloud(lab, "fail", "compute.instances.bulkInsert", 400)
    lab.wait_for_job(lab.sbatch("--layout=l4", "-N2"))
    assert lab.log("sliced").count("goes without a placement policy") == 1
    lab.wait_until(lambda: not vms(lab, "g"), "its VMs to go")
    cloud(lab, "quota", "policies", 0)
    lab.wait_for_job(lab.sbatch("--layout=l4", "-N2"))
    assert lab.log("sliced").count("goes without a placement policy") == 2


def test_tasks_get_the_networks_settings_and_a_rank_by_place(start_lab):
    lab = start_lab(
        "StartupScript=gib.sh\n"
        + cluster(f"g Type=h200 Hosts=4 {RDMA}", "p Type=rtx-pro-6000x2 Hosts=1"),
        slurm_conf=QUICK,
        files={
            "gib.sh": GOOGLES_SCRIPT,
            "slices-hardware.conf": "Series=a3-ultragpu NCCLScript=/run/set_nccl_env.sh\n",
        },
    )
    tasks = variables(lab, "--layout=h200x8", "-N4", env={"NCCL_CROSS_NIC": "2"})
    assert [vm["interfaces"] for vm in vms(lab, "g")] == 4 * [2 * ["GVNIC"] + 8 * ["MRDMA"]]
    assert [task["SLICES_NODE_RANK"] for task in tasks] == ["0", "2", "1", "3"]
    assert len({task["MASTER_PORT"] for task in tasks}) == 1
    for task in tasks:
        assert (task["MASTER_ADDR"], task["NCCL_NET"]) == ("lab-g-0", "gIB")
        assert task["NCCL_CROSS_NIC"] == "2" and "OTHER" not in task
        assert task["LD_LIBRARY_PATH"].endswith("/usr/local/gib/lib64")
    if lab.slurm_version >= (23, 11):
        assert "Place=c/b/s1 Nodes=lab-g-3" in lab.run("scontrol", "show", "topology").stdout

    own = {"NCCL_NET": "Socket", "MASTER_PORT": "1234"}
    for task in variables(lab, "--layout=h200", "-N2", env=own):
        assert own.items() <= task.items() and "NCCL_CROSS_NIC" not in task
    each_alone = "export MASTER_ADDR=${MASTER_ADDR:-mine}; for n in 0 1; do srun -N1 -r$n %s; done"
    job = lab.sbatch("--layout=h200", "-N2", script=each_alone % "printenv MASTER_ADDR MASTER_PORT")
    lab.wait_for_job(job)
    [one, other] = re.findall(r"^mine\n(\d+)$", lab.output(job), re.MULTILINE)
    assert one == other
    [alone] = variables(lab, "--layout=h200")
    assert alone["CUDA_VISIBLE_DEVICES"] == "0" and "NCCL_NET" not in alone
    assert variables(lab, "--layout=rtx-pro-6000x2")[0]["NCCL_P2P_LEVEL"] == "PHB"


@pytest.mark.parametrize(
    "model, machine, kinds",
    [
        ("gb200", "a4x-highgpu-4g", ["GVNIC"] + 4 * ["MRDMA"]),
        ("gb300", "a4x-maxgpu-4g-metal", ["IDPF"] + 8 * ["MRDMA"]),
    ],
)
def test_a_job_waits_for_its_reservation_and_is_warned_of_the_end(start_lab, model, machine, kinds):
    subnetworks = "roce-[0-3]" if model == "gb200" else "roce"
    rdma = f"RDMANetwork=roce RDMASubnetworks={subnetworks}"
    lab = start_lab(cluster(f"n Type={model} Hosts=2 Reservation=r {rdma}"), slurm_conf=QUICK)
    cloud(lab, "reserve", "r", ZONE, machine, 0, "--kind=calendar")
    script = "trap 'echo saved; exit' TERM; srun hostname; while :; do sleep .2; done"
    job = lab.sbatch(f"--layout={model}x4", "-N2", script=script, user="nobody")
    await_queued(lab, job)
    wait_for_words(lab, job, "has not started")

    cloud(lab, "unreserve", "r", ZONE)
    cloud(lab, "reserve", "r", ZONE, machine, 2, "--kind=calendar", "--ends-in=200")
    lab.wait_until(lambda: lab.output(job).count("lab-n-") == 2, "its step")
    assert [vm["interfaces"] for vm in vms(lab, "n")] == [kinds, kinds]
    # sliced looks for the ends of reservations once a minute, and as it starts.
    lab.run("lab", "kill", "sliced")
    lab.run("lab", "start", "sliced")
    lab.wait_until(lambda: "saved" in lab.output(job), "the warning")


def test_a_job_that_fits_one_nvlink_domain_is_never_split(start_lab):
    lab = start_lab(cluster("n Type=gb200 Hosts=36 Reservation=r"), slurm_conf=QUICK)
    cloud(lab, "reserve", "r", ZONE, "a4x-highgpu-4g", 36, "--kind=dense")
    hold(lab, "boot", "on")  # So many hosts need not start.

    def place(*size):
        job = submit(lab, *size, "-t60")
        lab.wait_for_job(job, "CONFIGURING")
        hosts = lab.hostnames(nodes(lab, job))
        lab.wait_until(lambda: set(hosts) <= policy_by_vm(lab, "n").keys(), "its VMs")
        return job, [policy_by_vm(lab, "n")[host] for host in hosts]

    first, one = place("--layout=gb200x4", "-N12")
    second, other = place("--layout=gb200x4", "-N12")
    assert len(set(one)) == len(set(other)) == 1 and one != other
    for size in (["--layout=gb200x4", "-N8"], ["-pn", "--gpus=32"]):
        waiting = submit(lab, *size)
        assert_waits(lab, waiting)
        cancel(lab, waiting)
    small, rest = place("--layout=gb200x4", "-N6")
    assert set(rest) in (set(one), set(other))

    lab.run("scancel", first, second, small)
    large, both = place("--layout=gb200x4", "-N20")
    assert len(set(both)) == 2 and max(map(both.count, both)) <= 18
    lab.run("scancel", large)
    # Only one such task fits a host, though 11 hosts have as many CPUs.
    assert len(place("-pn", "-n20", "-c72")[1]) == 20
