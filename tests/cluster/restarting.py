"""What the tests of long jobs share: a job that says what each of its runs has."""

import re

from lifecycle import cloud
from scheduling import status

# Each task prints a line, and stays until the test lets it go.
TASK = (
    'echo "task of run ${SLURM_RESTART_COUNT:-0}: $SLURM_JOB_LAYOUT $SLURM_NTASKS '
    '${MEGASCALE_SLICE_ID:-0} ${MEGASCALE_NUM_SLICES:-1} $(hostname)"; '
    "until [ -e go-$SLURM_JOB_ID ]; do sleep .5; done"
)
SCRIPT = f"srun sh -c '{TASK}'"


def train(lab, *arguments, **options):
    return lab.sbatch(*arguments, script=SCRIPT, **options)


def await_run(lab, job, run):
    """The words that each task of the run has printed, in the order of their hosts."""

    def tasks():
        lines = [line.split() for line in re.findall(rf"task of run {run}: (.*)", lab.output(job))]
        return lines and len(lines) == int(lines[0][1]) and sorted(lines, key=lambda t: t[-1])

    return lab.wait_until(tasks, f"run {run} of job {job}")


def hosts_of_run(lab, job, run):
    return [task[-1] for task in await_run(lab, job, run)]


def slice_ids(lab, job):
    return set(re.search(r" slices=([\w,-]+)", lab.job(job)["AdminComment"])[1].split(","))


def crash(lab, host):
    cloud(lab, "fault", "crash", host)


def await_spares(lab, count=1, other_than=()):
    """The idle spares that are up, as `sslice status` has them."""

    def spares():
        found = [s for s in status(lab)["slices"] if s["spare"] and s["state"] == "ready"]
        return len(found) == count and not any(s["id"] in other_than for s in found) and [found]

    return lab.wait_until(spares, f"{count} spares")[0]
