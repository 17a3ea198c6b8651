"""A broken slices.conf stops new layout jobs, and nothing else."""

import pytest
from submitting import SITE, cloud_writes, held, refusal


def reconfigure(lab):
    lab.run("scontrol", "reconfigure")


def restart(lab):
    lab.run("lab", "kill", "sliced")
    lab.run("scontrol", "shutdown", "slurmctld")
    lab.wait_until(
        lambda: lab.run("lab", "start", "slurmctld", check=False).returncode == 0,
        "slurmctld to have ended, and to start again",
    )
    lab.run("lab", "start", "sliced")


@pytest.mark.parametrize("reread", [reconfigure, restart])
def test_only_new_layout_jobs_suffer_until_it_is_mended(start_lab, reread):
    lab = start_lab(SITE, ordinary_nodes=1)
    running = lab.sbatch("--layout=v5p-16", script="until [ -e stop ]; do sleep 0.1; done")
    waiting = held(lab, "--layout=v6e")
    lab.wait_for_job(running, "RUNNING")
    before = lab.cloud()["instances"], cloud_writes(lab)

    file = lab.conf / "slices.conf"
    file.write_text(SITE.replace("KeepWarm", "KeepWram", 1))
    reread(lab)
    said = refusal(lab, "sbatch", "--layout=v5p", "--wrap=true")
    assert "slices.conf:5: KeepWram=0:02: unknown key; did you mean KeepWarm?" in said
    assert "until an admin mends this" in said
    lab.run("scontrol", "release", waiting)
    assert lab.run("srun", "hostname").stdout == "plain-0\n"
    assert lab.job(running)["JobState"] == "RUNNING"
    assert lab.job(waiting)["JobState"] == "PENDING"
    assert (lab.cloud()["instances"], cloud_writes(lab)) == before

    file.write_text(SITE)
    reread(lab)
    lab.wait_for_job(waiting)
    (lab.home / "stop").touch()
    assert lab.wait_for_job(running)["Restarts"] == "0"
    lab.wait_until(lambda: len(lab.cloud()["instances"]) == 1, "only the login VM to be left")
