"""A boot that fails names its step to everybody, and costs the job that waits for it only time."""

import pytest
from driver import wait_until
from lifecycle import ONE_HOST, TWO_HOSTS, await_empty, cloud, config

SCRIPTS = {
    "unlucky.sh": 'case $SLICES_NAME in *-1) ! mkdir "/run/lab/failed-$SLICES_NAME"; esac\n',
    "failing.sh": "exit 3\n",
    # Waits until the boot has published this step, and then publishes what anybody on a VM can.
    "babbling.sh": r"""
        url=http://$GCE_METADATA_HOST/computeMetadata/v1/instance/guest-attributes/slices
        ask() { curl -sfH 'Metadata-Flavor: Google' "$@"; }
        until [ "$(ask "$url/step")" = StartupScript ]; do sleep .3; done
        printf 'x]"\n\033[2Jé%0100000d' 0 | ask -X PUT --data-binary @- "$url/failure"
        sleep 1000
    """,
}


@pytest.fixture(scope="module")
def lab(start_module_lab):
    text = config(
        "RegisterTimeout=0:45",
        unlucky="StartupScript=unlucky.sh",
        failing="StartupScript=failing.sh",
        babbling="StartupScript=babbling.sh",
        keyless="MungeSecret=absent",
        unmounted="Mounts=nas:/no/such/export:/run/site/home",
    )
    text += """
        NodeSet=gpus Type=l4x1 Hosts=2 Zones=us-east5-a StartupScript=unlucky.sh
        NodeSet=blank Type=v4 Hosts=2 Zones=us-central2-b
    """
    return start_module_lab(text, files=SCRIPTS)


def await_loss(lab, job):
    return wait_until(
        lambda: lab.job(job)["AdminComment"].partition("lost=")[2], f"job {job} to lose a slice"
    )


@pytest.mark.parametrize("node_set, layout", [("unlucky", TWO_HOSTS), ("gpus", "--layout=l4x1")])
def test_an_srun_gets_other_vms_on_the_same_nodes(lab, node_set, layout):
    job = lab.run("srun", layout, "-N2", "-p", node_set, "hostname")
    assert sorted(job.stdout.split()) == [f"lab-{node_set}-0", f"lab-{node_set}-1"]
    assert f"host lab-{node_set}-1: boot failed at StartupScript" in job.stderr


def test_an_srun_is_not_kept_waiting_for_ever(lab):
    job = lab.run("srun", ONE_HOST, "-p", "failing", "-w", "lab-failing-0", "true", check=False)
    cause = "boot failed at StartupScript: it exited with status 3"
    assert job.returncode != 0 and cause in job.stderr
    log = lab.log("lab-failing-0")
    assert log.count(cause) == 3 and "slurmd version" not in log
    await_empty(lab, "failing")


def test_a_batch_job_is_neither_ended_nor_restarted(lab):
    job = lab.sbatch(TWO_HOSTS, "-p", "unmounted", "--no-requeue")
    cause = "boot failed at mounts: nas:/no/such/export on /run/site/home: mount.nfs: the server"
    first = lab.job(job)["SubmitTime"]
    assert cause in await_loss(lab, job)
    wait_until(lambda: lab.job(job)["SubmitTime"] != first, "the job to be put back")
    assert lab.job(job)["Restarts"] == "0"
    lab.run("scancel", job)


@pytest.mark.parametrize(
    "layout, host, cause",
    [
        (ONE_HOST, "lab-keyless-0", "munge: projects/lab-project/secrets/absent/versions/latest"),
        ("--layout=v4=2x2x2", "lab-blank-1", "name: agent-worker-number is ''"),
    ],
)
def test_a_vm_that_cannot_reach_the_controller_is_heard_through_the_cloud(lab, layout, host, cause):
    cloud(lab, "blank", "lab-blank-1", "on")
    job = lab.sbatch(layout, "-p", host.split("-")[1])
    verdict = f"host {host}: boot failed at {cause}"
    assert verdict in await_loss(lab, job)
    assert verdict in lab.node(host)["Reason"]
    wait_until(lambda: verdict in lab.log("sliced"), "sliced to log it")
    assert lab.job(job)["JobState"] == "CONFIGURING"
    lab.run("scancel", job)


def test_what_a_vm_says_is_cut_short_and_stays_text(lab):
    job = lab.sbatch(ONE_HOST, "-p", "babbling")
    await_loss(lab, job)
    said = lab.node("lab-babbling-0")["Reason"].partition("boot failed at ")[2].split()[0]
    assert said == 'x]"??[2J??'.ljust(300, "0")
    lab.run("scancel", job)
