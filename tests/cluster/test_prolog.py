"""A site's Prolog that fails."""

from lifecycle import ONE_HOST, config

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
