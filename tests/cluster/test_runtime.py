"""What a runtime needs in order to start: limits, its own chips and ports, and its peers' names."""

import json
import re
import shlex

import pytest
from tasks import TASK, Allocation, column, reports_in

CONFIG = """Project=lab-project
LoginSet=login Count=1 MachineType=n2-standard-4 Zones=us-east5-a
NodeSet=p Type=v5p Mode=dynamic Hosts=2 Zones=us-east5-a
NodeSet=one Type=tpu7x Mode=static Topology=2x2x1 Hosts=1 Zones=us-east5-a
NodeSet=old Type=v4 Mode=dynamic Hosts=2 Zones=us-east5-a
NodeSet=g Type=a100x4 Mode=dynamic Hosts=2 Zones=us-east5-a
"""
TWO_HOSTS = "--layout=v5p=2x2x2"
SAY_LIMITS = "echo $(ulimit -Sl) $(ulimit -Sn) $(ulimit -Sc)"
SAY_HARD_LIMITS = "echo $(ulimit -Hl) $(ulimit -Hn) 7"


@pytest.fixture(scope="module")
def lab(start_module_lab):
    return start_module_lab(CONFIG, gpu_nodes="t4:1")


def log_of(lab, script, *options, **keywords):
    """All of it, with our own notices."""
    job = lab.sbatch(*options, script=f"set -e\n{script}", **keywords)
    lab.wait_for_job(job)
    return lab.read_log(f"slurm-{job}.out")


def from_a_login_node(lab, *command):
    lowered = 'ulimit -l 64; ulimit -n 1024; ulimit -c 7; exec "$@"'
    return lab.run("sh", "-c", lowered, "sh", *command, user="nobody").stdout


@pytest.mark.parametrize("layout", [TWO_HOSTS, "--layout=a100x4"])
def test_scripts_and_tasks_with_devices_have_the_hosts_limits(lab, layout):
    say = f"{SAY_HARD_LIMITS}; {SAY_LIMITS}"
    script = f"--wrap={say}; srun -N1 sh -c '{SAY_LIMITS}'"
    job = int(from_a_login_node(lab, "sbatch", "--parsable", layout, script))
    lab.wait_for_job(job)
    hosts, *got = lab.output(job).splitlines()
    got += from_a_login_node(lab, "srun", layout, "sh", "-c", SAY_LIMITS).splitlines()[:1]
    assert got == [hosts] * 3 and not hosts.startswith("64 ")


@pytest.mark.parametrize("options", [[TWO_HOSTS, "--propagate=ALL"], ["--layout=t4"]], ids=str)
def test_limits_are_left_to_a_user_who_asks_and_on_the_sites_nodes(lab, options):
    said = from_a_login_node(lab, "srun", *options, "sh", "-c", SAY_LIMITS)
    assert set(said.splitlines()) == {"64 1024 7"}


def test_a_task_is_told_its_chip_as_libtpu_counts_groups(lab):
    files = lab.run("lab", "exec", "lab-one-0", "--", "slurmd", "-G", "-N", "lab-one-0")
    chips = re.findall(r"File=(/dev/vfio\S+)", files.stdout + files.stderr)
    groups = [min(map(int, re.findall(r"\d+", chip))) for chip in dict.fromkeys(chips)]
    assert len(groups) == 4 and groups != sorted(groups)

    hold = "echo $SLURM_JOB_TPUS $TPU_VISIBLE_CHIPS; sleep infinity"
    jobs = [lab.sbatch("-p", "one", "--gres=tpu:1", "--mem=1G", script=hold) for _ in groups]
    said = [lab.wait_until(lambda: lab.output(job), "a job to start").split() for job in jobs]
    lab.run("scancel", *jobs)
    ranks = [str(sorted(groups).index(group)) for group in groups]
    assert [rank for _, rank in sorted(said)] == ranks


def test_chips_that_a_task_cannot_read_are_not_counted(lab):
    def on_host(command):
        lab.run("lab", "exec", "lab-one-0", "--", "sh", "-c", command)

    if lab.run("lab", "exec", "lab-one-0", "--", "find", "/dev/vfio/", "-type", "l").stdout:
        pytest.skip("only root's lab has device files")
    on_host("chmod 600 /dev/vfio/[0-9]*")
    try:
        done = lab.run("srun", "-p", "one", "--gres=tpu:2", *TASK, user="nobody")
    finally:
        on_host("chmod 666 /dev/vfio/[0-9]*")
    assert column(reports_in(done.stdout), "TPU_VISIBLE_CHIPS") == ["0,1"]


def test_pytorchs_launcher_can_give_each_child_a_port(lab):
    [task] = reports_in(lab.run("srun", "--layout=tpu7x", *TASK).stdout)
    assert not {"TPU_PROCESS_PORT", "TPU_PROCESS_ADDRESSES", "CLOUD_TPU_TASK_ID"} & task.keys()
    assert task["TPU_RUNTIME_METRICS_PORTS"].split(",") == [str(8431 + n) for n in range(8)]


@pytest.mark.parametrize(
    "options, step", [(["--layout=tpu7x"], "--gres=tpu:1"), (["--layout=a100x4"], "--gres=gpu:1")]
)
def test_steps_side_by_side_have_a_coordinator_port_each(lab, options, step):
    task = "echo $JAX_COORDINATOR_PORT; touch $SLURM_JOB_ID.$SLURM_STEP_ID; "
    task += "until [ -e $SLURM_JOB_ID.0 -a -e $SLURM_JOB_ID.1 ]; do sleep 0.1; done"
    start = f"srun --exact -n1 -c1 --mem=1G {step} sh -c '{task}' &"
    if "gpu" in step:
        start = start.replace("--exact", "--overlap")
    ports = re.findall(r"^\d+$", log_of(lab, f"{start}\n{start}\nwait", *options, "-n2"), re.M)
    assert len(set(ports)) == 2


def test_the_ranks_of_mpirun_do_not_all_claim_every_gpu(lab):
    ranks = "mpirun --allow-run-as-root --oversubscribe -n 4 --map-by node"
    said = log_of(
        lab, f"{ranks} sh -c 'echo $(hostname)=$JAX_LOCAL_DEVICE_IDS'", "--layout=a100x4", "-N2"
    )
    assert sorted(re.findall(r"lab-g-\d=.*", said)) == ["lab-g-0="] * 2 + ["lab-g-1="] * 2


def test_mpirun_is_also_found_in_a_steps_shell_command_or_script(lab):
    say = "echo ids=${JAX_LOCAL_DEVICE_IDS-unset}"
    (lab.home / "run.sh").write_text(f"#!/bin/sh\n: mpirun\n{say}\n")
    (lab.home / "run.sh").chmod(0o755)
    steps = [f"sh -c ': mpirun; {say}'", "./run.sh", f"sh -c '{say}'"]
    said = log_of(lab, "\n".join(f"srun -n1 {step}" for step in steps), "--layout=a100x4")
    assert re.findall(r"ids=(.*)", said) == ["unset", "unset", "0,1,2,3"]


@pytest.mark.parametrize(
    "options, share", [([TWO_HOSTS], "4 of 8 chips"), (["--layout=a100x4", "-N2"], "4 of 8 GPUs")]
)
def test_a_script_with_no_step_is_told_once_what_it_uses(lab, options, share):
    assert log_of(lab, "# srun is not used\npython3 -c pass", *options).count(share) == 1


def test_no_other_script_is_told(lab):
    (lab.home / "launch").write_text("srun true\n")
    assert "slices:" not in log_of(lab, "sh launch", TWO_HOSTS)
    assert "slices:" not in log_of(lab, "python3 -c pass", "--layout=tpu7x")


def test_a_task_without_chips_is_kept_off_them_and_passes_that_on_to_nobody(lab):
    say = "echo ${JAX_PLATFORMS-unset} ${TPU_VISIBLE_CHIPS-unset}"
    inner = shlex.join(
        ["sbatch", "--wait", "--output=inner.out", TWO_HOSTS, f"--wrap=srun true; {say}"]
    )
    assert log_of(lab, f"{say}; {inner} >/dev/null", "-p", "one") == "cpu\n"
    assert lab.read_log("inner.out") == "unset unset\n"
    chipless = lab.run(
        "srun", "--layout=tpu7x", "sh", "-c", f"srun --overlap --gres=none sh -c '{say}'"
    )
    assert chipless.stdout == "cpu\n"


def test_a_task_whose_host_knows_nothing_of_its_slices_does_not_run(lab):
    script = "rm /run/slurm-slices-jobs/$SLURM_JOB_ID; srun echo ran || echo refused"
    said = log_of(lab, script, "--layout=tpu7x")
    assert "lab-one-0 was not told of this job's slices" in said and said.endswith("refused\n")


def test_wiring_is_what_the_vm_says(lab):
    say = ["sh", "-c", "echo $TPU_TOPOLOGY_ALT $ALT $TPU_TOPOLOGY_WRAP"]
    job = Allocation(lab, "v4=2x2x2")
    assert job.srun(*say).stdout == "false false false,false,false\n" * 2
    # A slice that Google can twist has 32 hosts, so this edits the answer that its hosts have kept.
    edit = "sed -i '/ALT/s/false/true/; /WRAP/s/false/true/' /run/slurm-slices-jobs/tpu-env-*"
    job.srun("sh", "-c", edit)
    lab.run("scancel", job.id)
    assert lab.run("srun", "--layout=v4=2x2x2", *say).stdout == "true true true,false,false\n" * 2
    replace_v4_slice(lab)


def v4_addresses(lab):
    nodes = [lab.node(f"lab-old-{n}") for n in range(2)]
    return [re.search(r"address=([\d.]+)", node["Comment"])[1] for node in nodes]


def replace_v4_slice(lab):
    lab.run("lab", "cloud", "fault", "preempt", "lab-old-0")
    lab.wait_until(lambda: "POWERED_DOWN" in lab.node("lab-old-0")["State"], "the slice to go")


def test_the_names_of_a_jobs_nodes_resolve_on_its_hosts_while_it_runs(lab):
    look_up = (
        "import json, socket, sys; print(json.dumps(list(map(socket.gethostbyname, sys.argv[1:]))))"
    )
    script = f"srun python3 -c '{look_up}' $(scontrol show hostnames $SLURM_JOB_NODELIST)"
    said = log_of(lab, script, "--layout=v4=2x2x2")
    assert [json.loads(line) for line in re.findall(r"\[.*?\]", said)] == [v4_addresses(lab)] * 2
    on_host = ["lab", "exec", "lab-old-0", "--", "getent", "hosts", "lab-old-1"]
    lab.wait_until(lambda: lab.run(*on_host, check=False).returncode == 2, "the name to go")
