"""What the tests of slices' lives share: ways to hold a slice in a state, and to look at it."""

import contextlib
import json
import re
import time
from datetime import datetime

from driver import wait_until

ONE_HOST = "--layout=v5p=2x2x1"
TWO_HOSTS = "--layout=v5p=2x2x2"
ZONE, OTHER_ZONE = "us-east5-a", "us-east5-b"
INSERT = "compute.instanceGroupManagers.insert"
DELETE = "compute.instanceGroupManagers.delete"

# How long Slurm would keep a requeued job from starting.
SLURMS_HOLD = 120

# Says when it starts, and ends when `finish` lets it.
PATIENT = 'echo "start ${SLURM_RESTART_COUNT:-0}"; until [ -e go-$SLURM_JOB_ID ]; do sleep .3; done'


def config(settings="", **node_sets):
    """A slices.conf with a v5p node set for each keyword, of two hosts unless it says otherwise."""
    lines = [f"Project=lab-project {settings}", f"LoginSet=login Zones={ZONE}"]
    for name, keys in node_sets.items():
        defaults = [d for d in ("Hosts=2", f"Zones={ZONE}") if d.split("=")[0] not in keys]
        lines.append(" ".join([f"NodeSet={name} Type=v5p", keys, *defaults]))
    return "\n".join(lines) + "\n"


def cloud(lab, *command):
    lab.run("lab", "cloud", *command)


def update_node(lab, node, *settings):
    lab.run("scontrol", "update", f"nodename={node}", *settings)


def slices(lab, node_set=None):
    """The records on the nodes, by id. Unlike `sslice status`, they name every state."""
    records = {}
    for text in re.findall(r"\[slices/1 (.*?)\]", lab.run("scontrol", "show", "nodes").stdout):
        record = {k: v.strip('"') for k, v in re.findall(r'(\w+)=("[^"]*"|\S*)', text)}
        if node_set in (None, record["set"]):
            records[record["id"]] = record
    return records


def await_slice(lab, node_set, state, note="", other_than=None):
    def find():
        for record in slices(lab, node_set).values():
            if record["state"] == state and note in record.get("note", ""):
                if other_than is None or record["id"] != other_than["id"]:
                    return record

    return wait_until(find, f"a slice of {node_set} to be {state} {note}")


def vms(lab, node_set):
    return [vm for vm in lab.cloud()["instances"] if vm["name"].startswith(f"lab-{node_set}-")]


def groups_of(lab, record):
    return [group for group in lab.cloud()["groups"] if record["id"] in json.dumps(group)]


def await_empty(lab, node_set):
    """The set has no slice and no VM, and each of its nodes is ready for the next job."""
    wait_until(lambda: not slices(lab, node_set) and not vms(lab, node_set), f"{node_set} to empty")
    assert set(lab.run("sinfo", "-h", "-N", "-p", node_set, "-o%T").stdout.split()) == {"idle~"}


def await_start(lab, job, restarts=0):
    """For a job that runs PATIENT."""
    wait_until(lambda: f"start {restarts}" in lab.output(job), f"start {restarts} of job {job}")


def finish(lab, job):
    (lab.home / f"go-{job}").touch()
    return lab.wait_for_job(job)


def finish_after_one_requeue(lab, job):
    await_start(lab, job, restarts=1)
    fields = finish(lab, job)
    assert fields["Restarts"] == "1"
    assert seconds_held(fields) < SLURMS_HOLD
    assert lab.output(job).startswith("start 0\n")
    return fields


def seconds_held(job_fields):
    """From a job's requeue until it was allowed to start."""
    eligible, requeued = (
        datetime.fromisoformat(job_fields[key]) for key in ("EligibleTime", "SubmitTime")
    )
    return (eligible - requeued).total_seconds()


@contextlib.contextmanager
def booting_without_slurmd(lab, node_set):
    """The second of the set's two VMs gets no slurmd if it boots meanwhile."""
    file = lab.conf / "slurm-slices.conf"
    text = file.read_text()
    _replace(file, text.replace(f"NodeName=lab-{node_set}-[0-1]", f"NodeName=lab-{node_set}-0"))
    try:
        yield
    finally:
        _replace(file, text)


def _replace(file, text):
    file.with_suffix(".new").write_text(text)
    file.with_suffix(".new").replace(file)


def start_slurmd(lab, vm):
    script = "mkdir -p /run/slurmd; slurmd </dev/null >/dev/null 2>&1"
    lab.run("lab", "exec", vm, "--", "sh", "-c", script)


def crash_amid_a_message(lab, vm, controller="lab-controller"):
    """The VM dies with a connection to slurmctld open, and so never sends the rest, nor a close."""
    hold = f"exec 3<>/dev/tcp/{controller}/6817 && {{ sleep infinity & }} >/dev/null 2>&1"
    lab.run("lab", "exec", vm, "--", "bash", "-c", hold)
    cloud(lab, "fault", "crash", vm)


def saved(lab, file):
    """The bytes of one of Slurm's state files, which is missing for a moment in every save."""

    def read():
        with contextlib.suppress(FileNotFoundError):
            return (lab.state / file).read_bytes()

    return wait_until(read, f"Slurm's {file}")


def restart_slurmctld(lab):
    lab.run("scontrol", "shutdown", "slurmctld")
    start = ["lab", "start", "slurmctld"]
    wait_until(lambda: lab.run(*start, check=False).returncode == 0, "slurmctld to start again")


def await_save(lab, layout="v5p"):
    """Slurm has saved its nodes and jobs as they are now, so that a crash loses nothing."""
    now = time.time()
    # Each of these asks for a save.
    update_node(lab, lab.run("sinfo", "-h", "-N", "-o%N").stdout.split()[0], "weight=1")
    lab.run("scancel", lab.sbatch(f"--layout={layout}", "--hold"))

    def is_saved():
        # Slurm replaces a file in two steps.
        with contextlib.suppress(FileNotFoundError):
            return all((lab.state / f).stat().st_mtime > now for f in ("node_state", "job_state"))

    wait_until(is_saved, "Slurm to save its state")
