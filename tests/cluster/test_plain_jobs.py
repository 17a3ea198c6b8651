"""Jobs with no layout, on the hosts of slices."""

import pytest
from scheduling import INSERT, QUICK, TWO
from scheduling import assert_waits, cancel, clear, cluster, drain, finish, nodes, occupy, pairs
from scheduling import slices, status, submit

CLUSTER = cluster(pairs("s", 3), "d Hosts=2")
MIXED = "PartitionName=mixed Nodes=plain-0,lab-d-[0-1]\n"


@pytest.fixture(scope="module")
def shared_lab(start_module_lab):
    return start_module_lab(CLUSTER, slurm_conf=QUICK + MIXED, ordinary_nodes=1)


@pytest.fixture
def lab(shared_lab):
    clear(shared_lab)
    return shared_lab


def spoilt(lab):
    return sum(bool(s["jobs"]) for s in status(lab)["slices"])


def test_parts_of_hosts_fill_one_slice_before_they_spoil_the_next(lab):
    counts = []
    for request in ["--gres=tpu:2"] * 4 + ["-c4", "--gres=tpu:2"]:
        occupy(lab, "-ps", request)
        counts.append(spoilt(lab))
    assert counts == [1, 1, 1, 1, 1, 2]
    assert finish(lab, TWO, "-ps") == "lab-s-[0-1]"


def test_a_job_of_several_hosts_spoils_as_few_slices_as_it_can(lab):
    occupy(lab, "-ps", "-wlab-s-1", "--gres=tpu:4")
    assert nodes(lab, occupy(lab, "-ps", "-N3", "--gres=tpu:1")) == "lab-s-[0,4-5]"


def test_a_job_that_shrinks_gives_back_the_slice_that_it_has_left(lab):
    job = occupy(lab, "-ps", "-wlab-s-[1-2]")
    assert spoilt(lab) == 2
    lab.run("scontrol", "update", f"job={job}", "NodeList=lab-s-1")
    assert finish(lab, f"{TWO},slices=2", "-ps") == "lab-s-[2-5]"


def test_a_slice_that_is_out_of_service_is_used_first(lab):
    drain(lab, "lab-s-2")
    assert finish(lab, "-ps", "--gres=tpu:2") == "lab-s-3"


def test_a_plain_job_stays_off_the_slice_of_a_layout_job(lab):
    whole_set = occupy(lab, f"{TWO},slices=3", "-ps", "--mem=1G")
    job = submit(lab, "-ps")
    assert_waits(lab, job)
    cancel(lab, whole_set)
    lab.wait_for_job(job, "RUNNING")


def test_a_dynamic_set_of_larger_slices_asks_for_a_layout(lab):
    refusal = lab.run("sbatch", "-pd", "--gres=tpu:2", "--wrap=true", check=False)
    assert "add --layout=" in refusal.stderr


def test_a_mixed_partition_gives_a_plain_job_no_dynamic_host(lab):
    assert finish(lab, TWO, "-pmixed") == "lab-d-[0-1]"
    assert nodes(lab, occupy(lab, "-pmixed", "--exclusive")) == "plain-0"
    assert_waits(lab, submit(lab, "-pmixed"))
    for request in ("-N2", "-wlab-d-0", "--gres=tpu:1"):
        refusal = lab.run("sbatch", "-pmixed", request, "--wrap=true", check=False)
        assert "configuration is not available" in refusal.stderr


def test_plain_jobs_start_and_share_slices_of_one_host(start_lab):
    lab = start_lab(cluster("d Type=v6e MachineType=ct6e-standard-8t Hosts=3"))
    jobs = [occupy(lab, "-pd", "--gres=tpu:4") for _ in range(3)]
    assert sorted(len(s["jobs"]) for s in status(lab)["slices"]) == [1, 2]
    warm = slices(lab)
    cancel(lab, *jobs)
    assert [finish(lab, "-pd")] in warm.values()
    assert [finish(lab, "--layout=v6e=2x4")] in warm.values()
    assert lab.calls()[INSERT] == 2
