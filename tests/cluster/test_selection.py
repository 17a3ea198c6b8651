"""Slurm's own ways of steering a job, each with a layout."""

import pytest
from scheduling import FOUR, ONE, QUICK, TWO
from scheduling import assert_waits, cancel, clear, cluster, drain, dry_run, finish, nodes, occupy
from scheduling import lift_requeue_delay, pairs, queue, slices, state, submit, update

CLUSTER = cluster("d Hosts=4", pairs("s", 2), "e Hosts=2")


@pytest.fixture(scope="module")
def shared_lab(start_module_lab):
    return start_module_lab(CLUSTER, slurm_conf=QUICK)


@pytest.fixture
def lab(shared_lab):
    clear(shared_lab)
    return shared_lab


def reserve(lab, *settings, start="now"):
    """Returns the nodes of the new reservation, which is named r."""
    lab.run(
        *("scontrol", "create", "reservation", "ReservationName=r", "Users=root"),
        *(f"StartTime={start}", "Duration=60", *settings),
    )
    shown = lab.run("scontrol", "show", "reservation", "r").stdout
    return shown.split(" Nodes=")[1].split()[0]


def test_one_reserved_host_keeps_other_jobs_off_its_whole_static_slice(lab):
    reserve(lab, "Nodes=lab-s-1")
    assert nodes(lab, occupy(lab, TWO, "-ps", "-t5")) == "lab-s-[2-3]"
    assert_waits(lab, submit(lab, TWO, "-ps", "-t5"))


@pytest.mark.parametrize("name", ["s", "d"])
def test_a_job_gets_a_slice_inside_its_reservation(lab, name):
    reserved = reserve(lab, f"Nodes=lab-{name}-[2-3]")
    assert dry_run(lab, TWO, "--reservation=r", "-t5").nodes == reserved
    assert finish(lab, TWO, "--reservation=r", "-t5") == reserved


def test_a_reservation_across_two_static_slices_serves_no_layout(lab):
    reserve(lab, "Nodes=lab-s-[1-2]")
    done = lab.run("sbatch", "--parsable", TWO, "--reservation=r", "--wrap=true", check=False)
    if done.returncode == 0:
        assert_waits(lab, int(done.stdout))
    else:
        assert "not available" in done.stderr


@pytest.mark.parametrize("name", ["s", "d"])
def test_a_reservation_by_count_holds_a_slice(lab, name):
    reserved = reserve(lab, "NodeCnt=2", f"PartitionName={name}")
    assert finish(lab, TWO, "--reservation=r", "-t5") == reserved


def test_a_reservation_by_count_takes_whole_static_slices(lab):
    occupy(lab, "-ps", "-wlab-s-0", "-t30")
    assert reserve(lab, "NodeCnt=2", "PartitionName=s") == "lab-s-[2-3]"


def test_reserved_cores_keep_layout_jobs_off_their_slice(lab):
    if lab.slurm_version < (24, 11):
        pytest.skip("this scontrol reserves cores only under a select plugin of Slurm's own")
    reserve(lab, "Nodes=lab-s-0", "CoreCnt=2", "PartitionName=s")
    assert dry_run(lab, TWO, "-ps", "-t5").nodes == "lab-s-[2-3]"
    assert finish(lab, TWO, "-ps", "-t5") == "lab-s-[2-3]"
    assert finish(lab, "--reservation=r", "-ps", "-t5") == "lab-s-0"


def test_only_a_job_that_ends_first_gets_a_slice_reserved_for_later(lab):
    reserve(lab, "Nodes=lab-s-0", start="now+30minutes")
    assert nodes(lab, occupy(lab, TWO, "-ps", "-t60")) == "lab-s-[2-3]"
    too_long = submit(lab, TWO, "-ps", "-t60")
    assert finish(lab, TWO, "-ps", "-t5") == "lab-s-[0-1]"
    assert state(lab, too_long) == "PENDING"


def test_a_dry_run_does_not_count_on_a_reserved_partition(lab):
    occupy(lab, f"{TWO},slices=2", "-ps", "-t20")
    reserve(lab, "Nodes=lab-d-[0-3],lab-e-[0-1]")
    assert dry_run(lab, TWO, "-t5").partition == "s"


def test_a_drained_host_takes_its_static_slice_out_of_service(lab):
    drain(lab, "lab-s-1")
    assert nodes(lab, occupy(lab, TWO, "-ps")) == "lab-s-[2-3]"
    waiting = submit(lab, TWO, "-ps")
    assert_waits(lab, waiting)
    update(lab, "NodeName=lab-s-1", "State=resume")
    assert lab.wait_for_job(waiting, "RUNNING")["NodeList"] == "lab-s-[0-1]"


def test_a_new_slice_is_made_around_a_drained_host(lab):
    first, *_ = lab.hostnames(finish(lab, TWO, "-pd"))
    drain(lab, first)
    assert first not in lab.hostnames(finish(lab, TWO, "-pd"))
    whole_set = submit(lab, FOUR)
    assert_waits(lab, whole_set)
    assert "DRAIN" in lab.node(first)["State"]
    update(lab, f"NodeName={first}", "State=undrain")
    lab.wait_for_job(whole_set, "RUNNING")


def test_a_named_host_brings_its_static_slice(lab):
    assert finish(lab, TWO, "-wlab-s-3") == "lab-s-[2-3]"
    refusal = lab.run("sbatch", TWO, "-wlab-s-[1-2]", "--wrap=true", check=False)
    assert refusal.returncode != 0


def test_a_new_slice_takes_in_the_named_hosts(lab):
    assert finish(lab, TWO, "-wlab-d-[0,3]") == "lab-d-[0,3]"
    assert ["lab-d-0", "lab-d-3"] in slices(lab).values()
    assert "lab-d-2" in lab.hostnames(finish(lab, TWO, "-wlab-d-2"))


def test_excluded_hosts_are_left_out(lab):
    assert finish(lab, TWO, "-ps", "-xlab-s-1") == "lab-s-[2-3]"
    assert finish(lab, TWO, "-pd", "-xlab-d-[0,2]") == "lab-d-[1,3]"
    assert finish(lab, TWO, "-xlab-s-[0,2],lab-d-[0-2]") == "lab-e-[0-1]"


def test_a_constraint_chooses_among_node_sets(lab):
    assert finish(lab, TWO, "--constraint=tpu_dynamic").startswith(("lab-d-", "lab-e-"))
    assert finish(lab, TWO, "--constraint=v5p_2x2x2").startswith("lab-s-")
    assert finish(lab, TWO, "--constraint=tpu_dynamic|v5p_2x2x2").startswith("lab-s-")


def test_a_job_with_several_partitions_takes_the_first_slice_to_come_free(lab):
    occupy(lab, f"{TWO},slices=2", "-ps")
    leaving = occupy(lab, TWO, "-pe")
    job = submit(lab, TWO, "-ps,e")
    assert_waits(lab, job)
    cancel(lab, leaving)
    assert lab.wait_for_job(job, "RUNNING")["Partition"] == "e"


def test_each_task_of_an_array_gets_a_whole_slice(lab):
    script = 'echo "$SLURM_JOB_NODELIST $SLURM_JOB_LAYOUT"'
    job = lab.sbatch(TWO, "-ps", "--array=0-4", script=script)
    lab.wait_until(lambda: not queue(lab), "the array to end")
    said = [lab.output(f"{job}_{task}") for task in range(5)]
    assert set(said) == {"lab-s-[0-1] v5p=2x2x2\n", "lab-s-[2-3] v5p=2x2x2\n"}


def test_a_dependent_job_holds_no_slice_until_its_turn(lab):
    first = occupy(lab, TWO, "-pd")
    before = slices(lab)
    second = submit(lab, ONE, "-pd", f"--dependency=afterany:{first}")
    assert lab.job(second)["Reason"].startswith("Dependency")
    assert slices(lab) == before
    cancel(lab, first)
    lab.wait_for_job(second, "RUNNING")


@pytest.mark.parametrize("name", ["s", "d"])
def test_a_requeued_job_lets_go_of_its_slice_and_gets_one_again(lab, name):
    job = occupy(lab, TWO, "-p", name)
    hosts = nodes(lab, job)
    lab.run("scontrol", "requeuehold", job)
    assert finish(lab, TWO, "-w", hosts) == hosts
    lab.run("scontrol", "release", job)
    lift_requeue_delay(lab, job)
    again = lab.wait_for_job(job, "RUNNING")
    assert lab.hostnames(again["NodeList"]) in slices(lab).values()


@pytest.mark.parametrize("name", ["s", "e"])
def test_a_suspended_job_keeps_its_slice(lab, name):
    job = occupy(lab, TWO, f"-wlab-{name}-0", "--mem=1G")
    before = slices(lab)
    lab.run("scontrol", "suspend", job)
    waiting = submit(lab, TWO, f"-wlab-{name}-0", "--mem=1G")
    assert_waits(lab, waiting)
    lab.run("scontrol", "resume", job)
    assert (state(lab, job), slices(lab)) == ("RUNNING", before)
    cancel(lab, job)
    lab.wait_for_job(waiting, "RUNNING")


def test_static_slices_come_first_then_warm_ones_then_new_ones_in_file_order(start_lab):
    lab = start_lab(cluster("z Hosts=2", "y Hosts=2", "x Hosts=2", pairs("w", 1), pairs("v", 1)))
    assert finish(lab, TWO, "-px") == "lab-x-[0-1]"
    order = [lab.job(occupy(lab, TWO))["Partition"] for _ in range(5)]
    assert order == ["w", "v", "x", "z", "y"]


def test_srun_too_passes_over_a_new_slice_for_a_warm_one_in_a_later_partition(start_lab):
    lab = start_lab(cluster("z Hosts=2", "y Hosts=2"))
    finish(lab, TWO, "-py")
    assert sorted(lab.run("srun", TWO, "hostname").stdout.split()) == ["lab-y-0", "lab-y-1"]
