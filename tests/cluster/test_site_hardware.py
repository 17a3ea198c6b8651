"""slices-hardware.conf: hardware that a site adds with no rebuild and no new image."""

from lifecycle import await_empty, await_save, cloud, restart_slurmctld, vms
from scheduling import QUICK, cancel, cluster, occupy, state, status
from switching import merge
from tasks import TASK, column, reports_in

MADE_UP = """
TPU=v9z Machines=ct9z-standard-2t Shapes=1x2,2x2,2x4 PodChips=8 PCIDevice=0x0099 \\
    Image=projects/p/global/images/family/v9z
Machine=ct9z-standard-2t Shape=1x2 CPUs=8 Memory=64 BootDisk=pd-balanced
Machine=ct9z-standard-2t Environment=OMPI_MCA_btl_tcp_if_include=eth0
Machine=n2-standard-4 Memory=8  # A correction.
"""


def start(start_lab, *more_sets):
    sets = cluster("z Type=v9z Hosts=4", *more_sets)
    lab = start_lab(sets, slurm_conf=QUICK, files={"slices-hardware.conf": MADE_UP})
    cloud(lab, "invent", "ct9z-standard-2t", "v9z", "1x2", "1x2,2x2,2x4")
    return lab


def test_a_made_up_tpu_family_runs_a_job(start_lab):
    lab = start(start_lab, "c Type=cpu Hosts=1", "arm Type=cpu MachineType=c4a-highcpu-1 Hosts=1")
    tasks = reports_in(lab.run("srun", "-l", "--layout=v9z-4", *TASK, user="nobody").stdout)
    assert column(tasks, "TPU_TOPOLOGY") == ["2x2"] * 2
    assert column(tasks, "TPU_CHIPS_PER_HOST_BOUNDS") == ["1,2,1"] * 2
    assert lab.node("lab-z-0")["Gres"].startswith("tpu:v9z:2")
    assert "v9z=2x4" in lab.run("srun", "--layout=v9z=4x2", "true", check=False).stderr

    assert 7000 < int(lab.node("lab-c-0")["RealMemory"]) < 8192
    assert lab.run("srun", "-parm", "hostname").stdout == "lab-arm-0\n"
    assert [vm["bootDisk"] for vm in vms(lab, "arm")] == ["hyperdisk-balanced"]


def test_a_removed_entry_ends_no_job_and_strands_no_slice(start_lab):
    lab = start(start_lab, "d Hosts=1")
    job = occupy(lab, "--layout=v9z=2x2")
    await_save(lab)
    (lab.conf / "slices-hardware.conf").unlink()
    assert "slices.conf:3: Type=v9z" in lab.run("sslice", "check", check=False).stderr
    file = lab.conf / "slices.conf"
    file.write_text(file.read_text().replace("Type=v9z", "Type=v5p"))
    restart_slurmctld(lab)
    lab.wait_until(lambda: "last one stays in force" in lab.log("slurmctld"), "the refusal")
    assert [each["layout"] for each in status(lab)["slices"]] == ["v9z=2x2"]
    assert state(lab, job) == "RUNNING"

    cancel(lab, job)
    await_save(lab)
    lab.run("sslice", "config", *merge(lab))
    restart_slurmctld(lab)
    await_empty(lab, "z")
    lab.wait_for_job(lab.sbatch("--layout=v5p=2x2x2", "-pz"))
