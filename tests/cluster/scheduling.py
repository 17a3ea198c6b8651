"""What the tests of scheduling share: small clusters, jobs that stay, and views of the queue."""

import json
import re
from dataclasses import dataclass
from datetime import datetime, timedelta

ZONE = "us-east5-a"

# Layouts, by their number of hosts.
ONE, TWO, FOUR = "--layout=v5p=2x2x1", "--layout=v5p=2x2x2", "--layout=v5p=2x2x4"

# A job that is cancelled just as it starts can miss SIGTERM, and then stays for all of KillWait.
QUICK = "SchedulerParameters=bf_interval=1,batch_sched_delay=0\nKillWait=1\n"

INSERT = "compute.instanceGroupManagers.insert"


def cluster(*node_sets):
    """A slices.conf. A set is v5p and in ZONE unless it says otherwise."""
    lines = ["Project=lab-project", f"LoginSet=login Zones={ZONE}"]
    for node_set in node_sets:
        defaults = [s for s in ("Type=v5p", f"Zones={ZONE}") if s.split("=")[0] not in node_set]
        lines.append(" ".join([f"NodeSet={node_set}", *defaults]))
    return "\n".join(lines) + "\n"


def pairs(name, count, more=""):
    """A static set of `count` slices of layout TWO."""
    return f"{name} Mode=static Topology=2x2x2 Hosts={2 * count} {more}"


def submit(lab, *arguments, **options):
    """A job that stays until it is cancelled."""
    return lab.sbatch(*arguments, script="echo up; exec sleep infinity", **options)


def occupy(lab, *arguments, **options):
    """The same, once it runs."""
    job = submit(lab, *arguments, **options)
    lab.wait_for_job(job, "RUNNING")
    lab.wait_until(lambda: lab.output(job), f"job {job} to speak")
    return job


def finish(lab, *arguments, **options):
    """Runs a job that does nothing to its end, and returns its nodes."""
    return lab.wait_for_job(lab.sbatch(*arguments, **options))["NodeList"]


def cancel(lab, *jobs):
    """Returns when they have left their hosts."""
    lab.run("scancel", *jobs)
    lab.wait_until(lambda: not {str(job) for job in jobs} & set(queue(lab)), "the jobs to leave")


def clear(lab):
    """Makes a shared lab ready for the next test."""
    if jobs := queue(lab):
        cancel(lab, *jobs)
    for name in re.findall(r"ReservationName=(\S+)", lab.run("scontrol", "show", "res").stdout):
        lab.run("scontrol", "delete", f"ReservationName={name}")
    if drained := lab.run("sinfo", "-hN", "--states=drain", "--format=%N").stdout.split():
        update(lab, f"NodeName={','.join(drained)}", "State=undrain")
    # A node that is undrained counts as not responding until it has registered again.
    lab.wait_until(
        lambda: not re.search(r"\*|comp", lab.run("sinfo", "-hN", "--format=%t").stdout),
        "the nodes to answer",
    )


def queue(lab):
    """The state of each job that is not over, by its id as squeue writes it."""
    lines = lab.run("squeue", "--noheader", "--array", "--format=%i %T").stdout.splitlines()
    return dict(line.split() for line in lines)


def state(lab, job):
    return lab.job(job)["JobState"]


def nodes(lab, job):
    return lab.job(job)["NodeList"]


def update(lab, *settings):
    lab.run("scontrol", "update", *settings)


def lift_requeue_delay(lab, job):
    """Hosts refuse a credential that is no younger, in whole seconds, than the last revocation."""
    safe = datetime.now() + timedelta(seconds=2)
    lab.wait_until(lambda: datetime.now() >= safe, "the revocation to age")
    update(lab, f"JobId={job}", "StartTime=now")


def drain(lab, names):
    update(lab, f"NodeName={names}", "State=drain", "Reason=test")


def hold(lab, stage, switch):
    lab.run("lab", "cloud", "hold", stage, switch)


def status(lab):
    return json.loads(lab.run("sslice", "status", "--json").stdout)


def slices(lab):
    """The hosts of each slice that is up, by its id."""
    return {s["id"]: s["hosts"] for s in status(lab)["slices"] if s["state"] == "ready"}


def wait_for_words(lab, job, words):
    """Returns the reason that `sslice status` gives for the job, once it holds `words`."""

    def reason():
        reasons = [w["reason"] for w in status(lab)["waiting"] if w["job"] == job]
        return reasons and words in reasons[0] and reasons[0]

    return lab.wait_until(reason, f"job {job} to wait with the words '{words}'")


def let_backfill_run(lab):
    """Returns after a whole round of backfill, which needs a job to be pending."""

    def rounds():
        # Backfill skips its turn unless something has changed.
        lab.run("scontrol", "update", f"PartitionName={partition}", "Hidden=no")
        return int(re.findall(r"Total cycles: +(\d+)", lab.run("sdiag").stdout)[-1])

    partition = status(lab)["node_sets"][0]["name"]
    before = rounds()
    lab.wait_until(lambda: rounds() > before, "a round of backfill")


def assert_waits(lab, job):
    let_backfill_run(lab)
    assert state(lab, job) == "PENDING"


def end_of(lab, job):
    return datetime.fromisoformat(lab.job(job)["EndTime"])


def is_near(one, other):
    """Backfill plans in whole minutes."""
    return abs(one - other) <= timedelta(minutes=1)


@dataclass
class Plan:
    start: datetime
    nodes: str
    partition: str


def dry_run(lab, *arguments):
    """What `sbatch --test-only` foresees."""
    said = lab.run("sbatch", "--test-only", *arguments, "--wrap=true").stderr
    start, names, partition = re.search(
        r"at (\S+) .* nodes (\S+) in partition (\S+)", said
    ).groups()
    return Plan(datetime.fromisoformat(start), names, partition)


def planned(lab, job):
    """What `squeue --start` shows, once backfill has come to the job."""

    def plan():
        fields = lab.run("squeue", "--start", "-h", f"--jobs={job}", "--format=%S %Y %P").stdout
        start, names, partition = fields.split()
        known = start != "N/A" and names != "(null)"
        return known and Plan(datetime.fromisoformat(start), names, partition)

    return lab.wait_until(plan, f"a plan for job {job}")
