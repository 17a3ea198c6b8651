"""A job for each TPU family and GPU model: its VMs are made, it runs, and they go away."""

import json

import pytest
from scheduling import QUICK, ZONE, cluster
from tasks import TASK, column, reports_in

# The layout, the rest of its node set, its hosts, and Google's name for it.
TPUS = [
    ("v3", "Hosts=1 MachineType=ct3-hightpu-4t", 1, "v3-8"),
    ("v3=4x4", "Hosts=4", 4, "v3-32"),
    ("v4=2x2x2", "Hosts=4", 2, "v4-16"),
    ("v5e=4x4", "Hosts=4", 4, "v5litepod-16"),
    ("v5e=1x1", "Hosts=1 MachineType=ct5lp-hightpu-1t", 1, "v5litepod-1"),
    ("v5e=2x4", "Hosts=1 MachineType=ct5lp-hightpu-8t", 1, "v5litepod-8"),
    ("v5p", "Hosts=1", 1, "v5p-8"),
    ("v6e=1x1", "Hosts=1 MachineType=ct6e-standard-1t", 1, "v6e-1"),
    ("v6e=2x4", "Hosts=1 MachineType=ct6e-standard-8t", 1, "v6e-8"),
    ("tpu7x", "Hosts=1", 1, "tpu7x-8"),
]
GPUS = [
    ("b200x8", "a4-highgpu-8g"),
    ("h200x8", "a3-ultragpu-8g"),
    ("h100-megax8", "a3-megagpu-8g"),
    ("rtx-pro-6000x2", "g4-standard-96"),
    ("h100x8", "a3-highgpu-8g"),
    ("h100x2", "a3-highgpu-2g"),
    ("a100-80gbx2", "a2-ultragpu-2g"),
    ("a100x16", "a2-megagpu-16g"),
    ("l4x1", "g2-standard-4"),
    ("v100x8", "n1-standard-64"),
    ("t4x4", "n1-standard-16"),
    ("p100x2", "n1-standard-8"),
    ("p4x1", "n1-standard-4"),
]


@pytest.fixture(scope="module")
def lab(start_module_lab):
    types = [f"{layout.split('=')[0]} {more}" for layout, more, _, _ in TPUS]
    types += [f"{layout} Hosts=1" for layout, _ in GPUS]
    types.append("v5p Hosts=2 Capacity=spot,flex-start CapacityWait=0:01")
    types.append("v5p Hosts=32 Twisted=yes Topology=4x4x8")
    sets = [f"s{number} KeepWarm=0 Type={text}" for number, text in enumerate(types)]
    return start_module_lab(cluster(*sets), slurm_conf=QUICK)


def wait_for_an_empty_cloud(lab):
    def is_empty():
        cloud = lab.cloud()
        things = cloud["instances"] + cloud["groups"] + cloud["tpuNodes"] + cloud["queuedResources"]
        return [thing["name"] for thing in things] == ["lab-login-0"]

    lab.wait_until(is_empty, "the VMs to go")


@pytest.mark.parametrize("layout, _, hosts, name", TPUS, ids=[row[0] for row in TPUS])
def test_a_tpu_job_runs_and_leaves_nothing(lab, layout, _, hosts, name):
    tasks = reports_in(lab.run("srun", "-l", f"--layout={layout}", *TASK).stdout)
    assert column(tasks, "TPU_ACCELERATOR_TYPE") == [name] * hosts
    assert column(tasks, "TPU_WORKER_ID") == column(tasks, "cloud_id")
    wait_for_an_empty_cloud(lab)


@pytest.mark.parametrize("layout, machine", GPUS)
def test_a_gpu_job_runs_and_leaves_nothing(lab, layout, machine):
    job = f"srun --layout={layout} printenv CUDA_VISIBLE_DEVICES"
    held = ["salloc", f"--layout={layout}", "sh", "-c", f"{job}; lab cloud list"]
    devices, cloud = lab.run(*held).stdout.split("\n", 1)
    assert devices == ",".join(map(str, range(int(layout.rsplit("x", 1)[1]))))
    assert machine in [vm["machineType"].split("/")[-1] for vm in json.loads(cloud)["instances"]]
    wait_for_an_empty_cloud(lab)


@pytest.mark.parametrize("words", ["is retired", "only as spot"])
def test_sliced_warns_of_gpus_that_are_hard_to_get(lab, words):
    assert any("warning" in line and words in line for line in lab.log("sliced").splitlines())


@pytest.mark.parametrize("layout", ["v5p=2x2x1,capacity=flex-start", "v5p=2x2x2"])
def test_a_tpu_job_gets_flex_start_by_name_or_for_want_of_spot(lab, layout):
    lab.run("lab", "cloud", "stockout", ZONE, "on", "--only", "SPOT")
    try:
        job = lab.wait_for_job(lab.sbatch(f"--layout={layout}", "--time=20", script="srun true"))
    finally:
        lab.run("lab", "cloud", "stockout", ZONE, "off")
    assert " capacity=flex-start" in job["AdminComment"] and job["Restarts"] == "0"
    wait_for_an_empty_cloud(lab)


def test_a_twisted_v5p_slice_is_ordered_from_the_cloud_tpu_api(lab):
    lab.run("lab", "cloud", "hold", "boot", "on")  # Its 32 hosts need not start.
    try:
        job = lab.sbatch("--layout=v5p-256,twisted=yes")
        (node,) = lab.wait_until(lambda: lab.cloud()["tpuNodes"], "the order")
        lab.run("scancel", job)
        wait_for_an_empty_cloud(lab)
    finally:
        lab.run("lab", "cloud", "hold", "boot", "off")
    assert (node["acceleratorType"], node["topology"]) == ("v5p-256", "4x4x8_twisted")


def test_slices_of_the_cloud_tpu_api_make_one_job(lab):
    tasks = reports_in(lab.run("srun", "-l", "--layout=v4=2x2x2,slices=2", *TASK).stdout)
    places = sorted((task["MEGASCALE_SLICE_ID"], task["TPU_WORKER_ID"]) for task in tasks)
    assert places == [("0", "0"), ("0", "1"), ("1", "0"), ("1", "1")]
    assert column(tasks, "TPU_WORKER_ID") == column(tasks, "cloud_id")
    assert len(set(column(tasks, "MEGASCALE_COORDINATOR_ADDRESS"))) == 1
    wait_for_an_empty_cloud(lab)


def test_hosts_that_have_googles_names_find_each_other_by_address(lab):
    script = (
        "srun -n4 --mpi=pmix sslice probe --json; srun -N2 --gres=tpu:1 --mpi=pmix sslice probe"
    )
    done = lab.run("salloc", "--layout=v4=2x2x2", "sh", "-ec", script)
    report, table = json.JSONDecoder().raw_decode(done.stdout)
    assert (column(report["tasks"], "worker"), report["faults"]) == ([0, 0, 1, 1], [])
    assert "all hosts reach each other" in done.stdout[table:]
    wait_for_an_empty_cloud(lab)
