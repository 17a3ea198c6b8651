"""From the loss of a VM, which shows in the cloud at once, until the job's first output afterwards.

VMs take a minute to boot, and no deletion ends. The baseline is a job that needs a new slice.
"""

import random
import statistics
import time

from driver import Lab
from lifecycle import ZONE, cloud, config
from report import print_table
from scheduling import status

RUNS = 5
BOOT_SECONDS = 60
# Long enough for sliced to have slowed to the pace at which it watches a settled slice.
SETTLING_SECONDS = 15
CONFIG = config(rest="Hosts=14", spare=f"Hosts=14 Topology=2x2x2 Spares={RUNS}", new="Hosts=6")
CONFIG += f"NodeSet=gpus Type=l4x1 Hosts=6 Zones={ZONE}\n"
JOBS = {
    "on the rest": (RUNS, "-prest", "--layout=v5p=2x2x2,slices=1-7"),
    "on the rest, GPUs": (RUNS, "--layout=l4x1", "-N1-6"),
    "on a spare": (RUNS, "-pspare", "--layout=v5p=2x2x2,slices=2"),
    "on a new slice": (1, "-pnew", "--layout=v5p=2x2x2,slices=2"),
}
SCRIPT = (
    """srun sh -c '[ $SLURM_PROCID != 0 ] || echo started $(date +%s.%N); exec sleep infinity'"""
)


def starts(lab, job, count):
    def times():
        lines = lab.output(job).splitlines()
        found = [float(line.split()[1]) for line in lines if line.startswith("started")]
        return len(found) >= count and found

    return lab.wait_until(times, f"start {count} of job {job}", 3 * BOOT_SECONDS)


def seconds_to_restart(lab, job, run, is_batch_host=False):
    starts(lab, job, run + 1)
    time.sleep(SETTLING_SECONDS + random.uniform(0, 3))
    shown = lab.job(job)
    others = [host for host in lab.hostnames(shown["NodeList"]) if host != shown["BatchHost"]]
    cloud(lab, "fault", "crash", shown["BatchHost"] if is_batch_host else random.choice(others))
    struck = time.time()
    return starts(lab, job, run + 2)[-1] - struck


def main():
    rows = []
    with Lab(CONFIG, boot_delay=BOOT_SECONDS) as lab:
        jobs = {label: lab.sbatch(*job[1:], script=SCRIPT) for label, job in JOBS.items()}
        for job in jobs.values():
            starts(lab, job, 1)
        lab.wait_until(lambda: {s["state"] for s in status(lab)["slices"]} == {"ready"}, "spares")
        cloud(lab, "hold", "deletion", "on")
        for label, job in jobs.items():
            times = [seconds_to_restart(lab, job, run) for run in range(JOBS[label][0])]
            rows.append([label, len(times), f"{statistics.median(times):.1f}", f"{max(times):.1f}"])
        seconds = f"{seconds_to_restart(lab, jobs['on the rest'], RUNS, is_batch_host=True):.1f}"
        rows.append(["on the rest, the script's host lost", 1, seconds, seconds])
    print_table(
        "Seconds from the loss of a VM to new output", ["", "runs", "median", "worst"], rows
    )


if __name__ == "__main__":
    main()
