"""`sslice status` and `scontrol show job` say why a job waits, for as long as it does."""

import pytest
from scheduling import FOUR, QUICK, TWO, ZONE
from scheduling import cancel, clear, cluster, drain, finish, hold, occupy, pairs, status, submit
from scheduling import wait_for_words


@pytest.fixture(scope="module")
def shared_lab(start_module_lab):
    return start_module_lab(cluster(pairs("s", 2)), slurm_conf=QUICK)


@pytest.fixture
def lab(shared_lab):
    clear(shared_lab)
    return shared_lab


def shown(lab, job):
    """Slurm writes a reason with underscores for its blanks."""
    return lab.run("scontrol", "show", "job", job).stdout.replace("_", " ")


def report(lab):
    """The text of `sslice status`, as one line."""
    text = lab.run("sslice", "status").stdout
    assert max(map(len, text.splitlines())) <= 80
    return " ".join(text.split())


def assert_says(lab, job, words):
    reason = wait_for_words(lab, job, words)
    assert f"job {job} " in report(lab) and reason in report(lab)
    lab.wait_until(
        lambda: words in lab.run("squeue", "-ho%r", "-j", job).stdout, "squeue to say so too"
    )
    assert words in shown(lab, job)


def assert_falls_silent(lab, job, words):
    lab.wait_until(lambda: words not in shown(lab, job), "the words to go")
    assert words not in report(lab)


def fragment(lab):
    return [occupy(lab, "-ps", f"-wlab-s-{host}", "-t30") for host in (0, 3)]


def test_scattered_free_hosts_are_called_fragmented_and_small_jobs_use_them(lab):
    in_the_way = fragment(lab)
    job = submit(lab, TWO)
    assert_says(lab, job, "fragmented: s has 2 hosts free, but not one whole slice of v5p=2x2x2")
    finish(lab, "-ps", "-t5", "--exclusive")
    cancel(lab, in_the_way[0])
    lab.wait_for_job(job, "RUNNING")
    assert_falls_silent(lab, job, "fragmented")


@pytest.mark.parametrize("command", [["scontrol", "hold"], ["scancel"]], ids=["held", "cancelled"])
def test_the_words_go_when_the_job_no_longer_waits_for_hosts(lab, command):
    fragment(lab)
    job = submit(lab, TWO)
    wait_for_words(lab, job, "fragmented")
    lab.run(*command, job)
    assert_falls_silent(lab, job, "fragmented")


def test_a_full_set_is_not_called_fragmented(lab):
    occupy(lab, f"{TWO},slices=2")
    first, second = submit(lab, TWO), submit(lab, TWO)
    wait_for_words(lab, first, "needs 2 hosts of s, which has 0 free")
    assert lab.job(first)["Reason"].startswith("Resources")
    wait_for_words(lab, second, "jobs of higher priority are ahead of it")


def test_hosts_out_of_service_are_counted(lab):
    drain(lab, "lab-s-0")
    job = submit(lab, f"{TWO},slices=2")
    wait_for_words(lab, job, "needs 4 hosts of s, which has 3 free and 1 out of service")


def test_reshaping_capacity_and_quota_are_told_apart(start_lab):
    lab = start_lab(cluster("d Hosts=4"))
    finish(lab, TWO)
    hold(lab, "deletion", "on")
    lab.run("lab", "cloud", "stockout", ZONE, "on")
    job = submit(lab, FOUR)
    assert_says(lab, job, "hosts being reshaped")
    hold(lab, "deletion", "off")
    assert_says(lab, job, "waiting for capacity")
    assert "reshaped" not in shown(lab, job)
    lab.run("lab", "cloud", "stockout", ZONE, "off")
    lab.wait_for_job(job, "RUNNING")
    assert_falls_silent(lab, job, "waiting for")

    lab.run("lab", "cloud", "quota", "chips", 4)
    cancel(lab, job)
    job = submit(lab, TWO)
    lab.wait_until(
        lambda: "the quota can never suffice" in lab.run("squeue", "-ho%r", "-j", job).stdout,
        "the job to be held",
    )


def test_the_report_lists_slices_with_their_jobs(lab):
    job = occupy(lab, TWO, "-wlab-s-0")
    busy, idle = status(lab)["slices"]
    assert {key: busy[key] for key in ("layout", "state", "hosts", "jobs", "zone")} == {
        "layout": "v5p=2x2x2",
        "state": "ready",
        "hosts": ["lab-s-0", "lab-s-1"],
        "jobs": [job],
        "zone": ZONE,
    }
    assert "s v5p static 4 4" in report(lab)
    assert f"{busy['id']} v5p=2x2x2 ready {job} {ZONE}" in report(lab)
    assert f"{idle['id']} v5p=2x2x2 idle - {ZONE}" in report(lab)


def test_the_report_fits_80_columns_with_long_names_and_many_jobs(start_lab):
    name = "a-node-set-with-a-rather-long-name"
    lab = start_lab(cluster(pairs(name, 1, "Zones=northamerica-northeast1-b")))
    lab.sbatch("-p", name, "--array=1-12", script="exec sleep infinity")
    lab.wait_until(lambda: len(status(lab)["slices"][0]["jobs"]) == 12, "the jobs to start")
    assert f"lab-{name}-[0-1]" in report(lab)
