"""A site's Prolog: one that fails, and that it runs before each run of a job."""

import pytest
from lifecycle import ONE_HOST, config
from restarting import crash, hosts_of_run, train
from scheduling import QUICK, cluster

# It fails as many times as there are files for.
PROLOG = '#!/bin/sh\nfor f in {}/fail-*; do [ -e "$f" ] && rm "$f" && exit 1; done; exit 0\n'


def test_a_job_has_one_more_try_on_a_new_slice_and_is_then_left_held(start_lab):
    lab = start_lab(config(a="Hosts=1"), slurm_conf="Prolog=/run/slurm-conf/prolog\n")
    (lab.conf / "prolog").write_text(PROLOG.format(lab.home))
    (lab.conf / "prolog").chmod(0o755)

    (lab.home / "fail-1").touch()
    assert lab.wait_for_job(lab.sbatch(ONE_HOST))["Restarts"] == "1"

    for name in ("fail-1", "fail-2"):
        (lab.home / name).touch()
    job = lab.sbatch(ONE_HOST)
    lab.wait_until(lambda: lab.job(job)["Restarts"] == "2", "the second failure")
    lab.wait_for_job(lab.sbatch(ONE_HOST))
    assert lab.job(job)["Priority"] == "0"


@pytest.mark.parametrize("flags", ["", "PrologFlags=Contain\n"], ids=["plain", "contain"])
def test_it_runs_again_at_a_restart_on_a_host_where_another_job_starts_steps(start_lab, flags):
    lab = start_lab(
        cluster("d Type=l4x2 Hosts=2"), slurm_conf=f"{QUICK}{flags}Prolog=/run/slurm-conf/prolog\n"
    )
    (lab.conf / "prolog").write_text(
        f"#!/bin/sh\necho $SLURMD_NODENAME >>{lab.home}/prologs-$SLURM_JOB_ID\n"
    )
    (lab.conf / "prolog").chmod(0o755)
    job = train(lab, "--layout=l4x1", "-N2")
    kept, lost = hosts_of_run(lab, job, 0)
    other = lab.sbatch("--layout=l4x1", "-w", kept, script="while srun true; do :; done")
    lab.wait_for_job(other, "RUNNING")

    crash(lab, lost)
    assert hosts_of_run(lab, job, 1) == [kept, lost]
    assert (lab.home / f"prologs-{job}").read_text().split().count(kept) == 2
    assert lab.job(job)["Restarts"] == "1"
