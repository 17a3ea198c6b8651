"""What sampling costs a job's hosts and its controller, and how long a receipt takes.

    PYTHONPATH=tests/cluster SLICES_BUILD=build tests/bench/costs.py [--jobs N] [--seconds N]
"""

import argparse
import re
import statistics
import time

from driver import Lab
from report import print_table
from scheduling import FOUR, ONE, cluster

# The nanoseconds that each thread of the host's agent has run.
AGENT_TIME = "cat /proc/$(pgrep -f '[s]lices-job-agent')/task/*/schedstat"
SAMPLES = 21


def agent_seconds(lab, host):
    lines = lab.run("lab", "exec", host, "--", "sh", "-c", AGENT_TIME).stdout.splitlines()
    return sum(int(line.split()[0]) for line in lines) / 1e9


def reports(lab):
    found = re.search(r"REQUEST_UPDATE_JOB .*?count:(\d+)", lab.run("sdiag").stdout)
    return int(found[1]) if found else 0


def measure_sampling(lab, seconds):
    jobs = [
        lab.sbatch(FOUR, "-pd", script="srun use-chips 80"),
        lab.sbatch("--layout=l4x4", script="srun use-chips 80"),
        lab.sbatch(ONE, "-pe", script="sleep infinity"),
    ]
    for job in jobs[:2]:
        lab.wait_until(lambda: " duty=" in lab.job(job)["AdminComment"], "the first report")
    hosts = {
        "no program holds the TPUs": "lab-e-0",
        "TPUs, the first of 4 hosts": "lab-d-0",
        "TPUs, another host": "lab-d-1",
        "4 GPUs": "lab-g-0",
    }
    before = {name: agent_seconds(lab, host) for name, host in hosts.items()}
    reported = reports(lab)
    time.sleep(seconds)
    print_table(
        f"The job's agent over {seconds} s; the controller got {reports(lab) - reported} reports",
        ["host", "% of a core"],
        [
            [name, f"{100 * (agent_seconds(lab, host) - before[name]) / seconds:.3f}"]
            for name, host in hosts.items()
        ],
    )
    return jobs[0]


def milliseconds(lab, *command):
    def once():
        start = time.perf_counter()
        lab.run(*command, user="nobody")
        return 1000 * (time.perf_counter() - start)

    times = [once() for _ in range(SAMPLES)]
    return [f"{statistics.median(times):.0f}", f"{max(times):.0f}"]


def main():
    parser = argparse.ArgumentParser(description=__doc__.split("\n\n")[0])
    parser.add_argument("--jobs", type=int, default=10_000)
    parser.add_argument("--seconds", type=int, default=60)
    options = parser.parse_args()
    sets = cluster("d Hosts=4 Price=4", "e Hosts=1 Price=4", "g Type=l4x4 Hosts=1 Price=4")
    with Lab(sets + "Budget=all Limit=99999\n", slurm_conf="MaxJobCount=1000000\n") as lab:
        job = measure_sampling(lab, options.seconds)
        submit = f"for _ in $(seq {options.jobs}); do sbatch -Q -pd -t60 {FOUR} --wrap=true; done"
        lab.run("sh", "-ec", submit, timeout=1200)
        print_table(
            f"Milliseconds with {options.jobs} jobs in the queue",
            ["command", "median", "worst"],
            [
                ["sslice job", *milliseconds(lab, "sslice", "job", job)],
                ["scontrol show job", *milliseconds(lab, "scontrol", "show", "job", job)],
            ],
        )


if __name__ == "__main__":
    main()
