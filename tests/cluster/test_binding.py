"""Real bindings, on a host whose first two chips are beside one CPU and the others beside another.

The lab's VMs have the NUMA nodes of the real machine. tests/host has those of TPU machines.
"""

import os

import pytest
from tasks import TASK, Allocation, column, reports_in

CONFIG = """Project=lab-project
LoginSet=login Count=1 MachineType=n2-standard-4 Zones=us-east5-a
NodeSet=p Type=v5p Mode=static Topology=2x2x1 Hosts=1 Zones=us-east5-a
"""
CPUS = [str(cpu) for cpu in sorted(os.sched_getaffinity(0))]

pytestmark = pytest.mark.skipif(len(CPUS) < 2, reason="telling bindings apart takes two CPUs")


def with_chips_on_two_cpus(lab):
    job = Allocation(lab, "v5p")
    for chip, cpu in enumerate([CPUS[0], CPUS[0], CPUS[1], CPUS[1]]):
        job.srun("sh", "-c", f"echo {cpu} | tee /sys/bus/pci/devices/*:0{4 + chip}.0/local_cpulist")
    lab.run("scancel", job.id)
    return lab


@pytest.fixture(scope="module")
def lab(start_module_lab):
    return with_chips_on_two_cpus(start_module_lab(CONFIG, gpu_nodes="t4:1"))


@pytest.fixture(scope="module")
def all_cpus(lab):
    return reports_in(lab.run(*TASK).stdout)[0]["cpus"]


def tasks(lab, *options):
    return reports_in(lab.run("srun", "-l", *options, *TASK).stdout)


def memory_policies(reports):
    if "memory" not in reports[0]:
        pytest.skip("this kernel has no NUMA")
    return {task["memory"].split(":")[0] for task in reports}


def test_each_task_is_bound_beside_its_chips(lab):
    bound = tasks(lab, "--layout=v5p", "-n4")
    assert column(bound, "cpus") == [CPUS[0], CPUS[0], CPUS[1], CPUS[1]]
    assert memory_policies(bound) == {"bind"}


@pytest.mark.parametrize(
    "options",
    [
        ["--layout=v5p"],
        ["--layout=v5p,numa=off", "-n2"],
        ["--layout=v5p", "-n2", "--cpu-bind=none"],
    ],
    ids=" ".join,
)
def test_the_whole_host_is_left_to_one_task_and_to_whoever_asks(lab, all_cpus, options):
    unbound = tasks(lab, *options)
    assert set(column(unbound, "cpus")) == {all_cpus}
    assert memory_policies(unbound) == {"default"}


def test_a_hint_is_no_binding_of_the_users(lab):
    assert memory_policies(tasks(lab, "--layout=v5p,numa=0", "--hint=nomultithread")) == {"bind"}


def test_a_numa_node_that_a_gpu_host_lacks_is_named(lab):
    assert "has no NUMA node 7" in lab.run("srun", "--layout=t4,numa=7", "true").stderr


def test_the_users_mem_bind_wins(lab):
    bound = tasks(lab, "--layout=v5p", "-n2", "--mem-bind=none")
    assert column(bound, "cpus") == CPUS[:2]
    assert memory_policies(bound) == {"default"}


def test_a_layout_can_name_the_node(lab):
    assert memory_policies(tasks(lab, "--layout=v5p,numa=0")) == {"bind"}


def test_a_gpu_layout_is_bound_only_if_it_names_a_node(lab):
    def policy(layout):
        return lab.run("srun", f"--layout={layout}", "cat", "/proc/self/numa_maps").stdout.split()[
            1
        ]

    memory_policies(reports_in(lab.run(*TASK).stdout))
    assert (policy("t4"), policy("t4,numa=0")) == ("default", "bind:0")


def test_beside_task_affinity_chips_decide_unless_the_user_does(start_lab):
    lab = with_chips_on_two_cpus(start_lab(CONFIG, slurm_conf="TaskPlugin=task/affinity\n"))
    bound = tasks(lab, "--layout=v5p", "-n4")
    assert column(bound, "cpus") == [CPUS[0], CPUS[0], CPUS[1], CPUS[1]]
    backwards = f"--cpu-bind=map_cpu:{CPUS[1]},{CPUS[0]}"
    assert column(tasks(lab, "--layout=v5p", "-n2", backwards), "cpus") == [CPUS[1], CPUS[0]]
