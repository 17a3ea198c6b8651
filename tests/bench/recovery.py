"""From the loss of a VM until its slice's deletion has been sent and its job is requeued.

The baseline is the interval at which Cluster Toolkit's code compares Slurm with the cloud.
"""

import random
import statistics
import time

from driver import Lab
from report import print_table

RUNS = 5
PEER_SECONDS = 30

# Node set, and the options of a job of two hosts.
BACK_ENDS = {
    "TPU, Compute Engine": ("v5p", ["--layout=v5p=2x2x2"]),
    "TPU, Cloud TPU API": ("v4", ["--layout=v4-16"]),
    "GPU": ("l4x1", ["--layout=l4x1", "-N2"]),
}
CONFIG = "Project=bench\nLoginSet=login Zones=us-east5-a\n" + "".join(
    f"NodeSet={kind} Type={kind} Hosts=2 Zones=us-east5-a\n" for kind, _ in BACK_ENDS.values()
)

# Long enough for sliced to have slowed to the pace at which it watches a settled slice.
SETTLING_SECONDS = 15


def seconds_to_recover(lab, node_set, job, restarts):
    def deletions():
        return sum(count for method, count in lab.calls().items() if method.endswith(".delete"))

    lab.wait_until(lambda: lab.output(job).count("started") > restarts, "the job to start")
    time.sleep(SETTLING_SECONDS + random.uniform(0, 3))
    before = deletions()
    struck = time.monotonic()
    lab.run("lab", "cloud", "fault", "shutdown", f"lab-{node_set}-1")
    lab.wait_until(lambda: int(lab.job(job)["Restarts"]) > restarts, "the requeue")
    lab.wait_until(lambda: deletions() > before, "the deletion")
    return time.monotonic() - struck


def main():
    rows = []
    with Lab(CONFIG) as lab:
        for label, (node_set, options) in BACK_ENDS.items():
            job = lab.sbatch(*options, script="echo started; sleep infinity")
            times = [seconds_to_recover(lab, node_set, job, run) for run in range(RUNS)]
            lab.run("scancel", job)
            rows.append(
                [label, f"{statistics.median(times):.1f}", f"{max(times):.1f}", PEER_SECONDS]
            )
    print_table(
        f"Seconds from the loss of a VM to deletion and requeue, {RUNS} runs",
        ["", "median", "worst", "peer's interval"],
        rows,
    )


if __name__ == "__main__":
    main()
