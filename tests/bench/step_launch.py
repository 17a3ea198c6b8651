"""What our plugins add to the launch of a step, in time and in memory.

The baseline is the same step on a stock cluster. Runs alternate between the two, so that both meet
the same load. Memory is the resident size, shared libraries included.
"""

import re
import statistics
import time
from subprocess import PIPE

from driver import Lab
from report import print_table

RUNS = 60

OURS = """
Project=bench
LoginSet=login Zones=us-east5-a
NodeSet=p Type=v5p Hosts=1 Zones=us-east5-a
"""


def hold(lab, *options):
    """The start of an srun command for a job that keeps a host."""
    job = lab.sbatch(*options, script="echo up; sleep infinity")
    lab.wait_until(lambda: lab.output(job), "the job to start")
    return ["srun", f"--jobid={job}"]


def milliseconds(lab, srun):
    start = time.perf_counter()
    lab.run(*srun, "true")
    return 1000 * (time.perf_counter() - start)


def resident_mib(lab, srun):
    """Of srun, and of slurmstepd, which is the task's parent."""
    script = "grep VmRSS /proc/$PPID/status; read -r _"
    with lab.popen(*srun, "sh", "-c", script, stdin=PIPE, stdout=PIPE) as step:
        stepd = step.stdout.readline()
        client = lab.run("sh", "-c", "grep VmRSS /proc/$(pgrep -ox srun)/status").stdout
        step.communicate("\n")
    return [int(re.search(r"\d+", line)[0]) / 1024 for line in (client, stepd)]


def main():
    with Lab(OURS) as ours, Lab(stock=True, ordinary_nodes=1) as stock:
        steps = [(ours, hold(ours, "--layout=v5p")), (stock, hold(stock))]
        times = zip(*([milliseconds(*step) for step in steps] for _ in range(RUNS)))
        figures = [
            [statistics.median(runs), min(runs), *resident_mib(*step)]
            for runs, step in zip(times, steps)
        ]
    figures.append([mine - theirs for mine, theirs in zip(*figures)])
    print_table(
        f"srun true on one host of a running job, {RUNS} runs",
        ["", "median ms", "least ms", "srun MiB", "slurmstepd MiB"],
        [
            [label, *(f"{figure:.1f}" for figure in row)]
            for label, row in zip(["slurm-slices", "stock", "added"], figures)
        ],
    )


if __name__ == "__main__":
    main()
