"""A job that says nothing but its layout gets the right hardware, whole, and knows its layout."""

import pytest
from submitting import SAY_LAYOUT, SITE, refusal

STATIC_SITE = """
Project=lab-project
LoginSet=login Zones=us-east5-a
NodeSet=spare Type=v6e   Mode=dynamic Hosts=2 Zones=us-east5-a
NodeSet=e     Type=v6e   Mode=static  Hosts=2 Zones=us-east5-a Topology=2x4
NodeSet=x     Type=tpu7x Mode=static  Hosts=2 Zones=us-east5-a Topology=2x2x2
"""

EXAMPLE_SITE = """
Project=my-project
LoginSet=login Count=1 MachineType=n2-standard-4 Zones=us-east5-a
NodeSet=p32 Type=v5p Mode=static  Topology=2x2x4 Hosts=8 Zones=us-east5-a \
Capacity=reservation Reservation=my-res
NodeSet=e   Type=v6e Mode=dynamic Hosts=64 Zones=us-east5-a,us-east5-b \
Capacity=spot,on-demand KeepWarm=10:00
NodeSet=gpu Type=a100x4 Mode=dynamic Hosts=4 Zones=us-east5-b MaxTime=2-0
"""


@pytest.fixture(scope="module")
def lab(start_module_lab):
    return start_module_lab(SITE.replace("KeepWarm=0:02", ""))


def hosts_of(lab, *options):
    return sorted(lab.run("srun", *options, "hostname", user="nobody").stdout.split())


def hardware(lab, hosts):
    """The machine types and boot disks that the cloud has for these hosts."""
    vms = [vm for vm in lab.cloud()["instances"] if vm["name"] in hosts]
    assert len(vms) == len(hosts)
    return {(vm["machineType"].rsplit("/")[-1], vm["bootDisk"]) for vm in vms}


@pytest.mark.parametrize(
    "layout, count, machine, disk",
    [
        ("v5p=2x2x2", 2, "ct5p-hightpu-4t", "pd-balanced"),
        ("v6e=2x4", 2, "ct6e-standard-4t", "hyperdisk-balanced"),
        ("v6e=1x1", 1, "ct6e-standard-1t", "hyperdisk-balanced"),
        ("v6e=2x4,machine=ct6e-standard-8t", 1, "ct6e-standard-8t", "hyperdisk-balanced"),
        ("tpu7x", 2, "tpu7x-standard-4t", "hyperdisk-balanced"),
    ],
)
def test_srun_runs_a_task_on_each_host_of_a_new_slice(lab, layout, count, machine, disk):
    hosts = hosts_of(lab, f"--layout={layout}")
    assert len(set(hosts)) == len(hosts) == count
    assert hardware(lab, hosts) == {(machine, disk)}


def test_static_slices_are_used_before_any_is_made(start_lab):
    lab = start_lab(STATIC_SITE)
    for layout, machine, hosts in [
        ("v6e-8", "ct6e-standard-4t", ["lab-e-0", "lab-e-1"]),
        ("tpu7x", "tpu7x-standard-4t", ["lab-x-0", "lab-x-1"]),
    ]:
        assert hosts_of(lab, f"--layout={layout}") == hosts
        assert hardware(lab, hosts) == {(machine, "hyperdisk-balanced")}
    assert "try tpu7x=2x2x2" in refusal(lab, "srun", "--layout=tpu7x=2x2x1", "true")


def test_a_site_with_reserved_spot_and_gpu_hosts(start_lab):
    lab = start_lab(EXAMPLE_SITE)
    lab.run("sslice", "check")
    hosts = hosts_of(lab, "--layout=v5p")
    assert hosts == [f"lab-p32-{index}" for index in range(4)]
    assert hardware(lab, hosts) == {("ct5p-hightpu-4t", "pd-balanced")}
    assert hosts_of(lab, "--layout=v6e,capacity=spot") == ["lab-e-0"]


def output_of(lab, *options, script, user="nobody"):
    job = lab.sbatch(*options, script=script, user=user)
    lab.wait_for_job(job)
    return lab.output(job).split()


@pytest.mark.parametrize("export", ["ALL", "NONE"])
def test_the_script_and_its_steps_see_the_layout(lab, export):
    # With NONE, Slurm logs the user in, which takes a shell and gives the system's PATH.
    srun = lab.run("which", "srun").stdout.strip()
    script = f"{SAY_LAYOUT}; {srun} /bin/sh -c '{SAY_LAYOUT}'"
    options = ["--layout=V5P-16,Team=Red", f"--export={export}"]
    seen = output_of(lab, *options, script=script, user=None if export == "NONE" else "nobody")
    assert seen == ["v5p=2x2x2,Team=Red"] * 3


def test_sallocs_shell_and_its_steps_see_the_layout(lab):
    shell = f"{SAY_LAYOUT}; srun sh -c '{SAY_LAYOUT}'"
    done = lab.run("salloc", "--layout=v5p-16", "sh", "-c", shell, user="nobody")
    assert done.stdout.split() == ["v5p=2x2x2"] * 3
    assert "layout v5p-16 is v5p=2x2x2" in done.stderr


def test_the_job_has_its_hosts_whole_unless_it_asks_for_less_memory(lab):
    def share(*options):
        job = lab.wait_for_job(lab.sbatch("--layout=v5p-16", *options))
        details = lab.run("scontrol", "-d", "show", "job", job["JobId"]).stdout
        return job["NumCPUs"], details.split(" Mem=")[1].split()[0]

    assert share() == ("416", lab.node("lab-p-0")["RealMemory"])
    assert share("--mem=1G") == ("416", "1024")


@pytest.mark.parametrize(
    "options, tasks", [("-n8", 8), ("--ntasks-per-node=1", 2), ("--ntasks-per-node=2 -c2", 4)]
)
def test_task_counts_cover_the_slice(lab, options, tasks):
    script = "echo $SLURM_NTASKS; srun hostname"
    count, *hosts = output_of(lab, "--layout=v5p-16", *options.split(), script=script)
    assert (int(count), len(hosts), len(set(hosts))) == (tasks, tasks, 2)


@pytest.mark.parametrize("command", [["srun"], ["salloc"]], ids=" ".join)
def test_tasks_for_each_host_are_never_miscounted(lab, command):
    command = [*command, "--layout=v5p-16", "--ntasks-per-node=2"]
    task = ["hostname"] if command[0] == "srun" else ["srun", "hostname"]
    done = lab.run(*command, *task, check=False)
    if command[0] == "srun" or lab.slurm_version < (23, 2):
        assert "add -N 2" in done.stderr
        done = lab.run(*command, "-N2", *task)
    assert len(done.stdout.split()) == 4, done
