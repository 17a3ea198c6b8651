"""What an admin sees in `sslice status` and sliced's log, and a user in srun and salloc."""

import json
import os
import pty
import re
import signal
import subprocess
import termios

import pytest
from driver import wait_until
from lifecycle import OTHER_ZONE, await_slice, cloud
from scheduling import ONE, QUICK, TWO, ZONE, cancel, cluster, occupy, pairs, status, submit
from watching import await_status, reload_sliced, status_text


@pytest.fixture(scope="module")
def lab(start_module_lab):
    return start_module_lab(
        cluster(
            "gpu Type=t4x2 Mode=static Hosts=1",
            "cpu Type=cpu Hosts=1",
            "brief Hosts=2 MaxLifetime=3:00:00 MaxTime=10",
            "doomed Hosts=2",
            "logged Hosts=2 KeepWarm=10:00",
            *(f"{name} Hosts=2 Zones={OTHER_ZONE}" for name in ("srun", "salloc")),
        ),
        slurm_conf=QUICK,
    )


def test_every_kind_of_set_is_known_and_so_is_a_pause(lab):
    await_status(lab, "gpu t4 static 1 1 0 0 open")
    assert re.search(rf"-0 t4x2 idle - {ZONE} \w+ lab-gpu-0", status_text(lab))
    lab.run("scontrol", "update", "nodename=lab-cpu-0", "state=drain", "reason=r", "comment=mine")
    lab.run("sslice", "pause", "cpu")
    await_status(lab, "cpu cpu dynamic 1 0 0 1 PAUSED", user="nobody")
    lab.run("sslice", "resume", "cpu")
    await_status(lab, "cpu cpu dynamic 1 0 0 1 open")
    assert lab.node("lab-cpu-0")["Comment"] == "mine"


def test_a_known_end_is_shown(lab):
    occupy(lab, TWO, "-pbrief")
    await_status(lab, "ends in 2h, by MaxLifetime")

    # Any nearer than an hour, and the VM would have notice.
    cloud(lab, "window", "lab-brief-1", 5400)
    # A new slices.conf has sliced look for windows at once.
    with (lab.conf / "slices.conf").open("a") as conf:
        conf.write("TemplateRetention=2:00:00\n")
    reload_sliced(lab)
    await_status(lab, "m, by maintenance")


def test_a_notice_is_shown(lab):
    job = lab.sbatch(TWO, "-pdoomed", script="trap '' TERM; echo up; exec sleep infinity")
    wait_until(lambda: "up" in lab.output(job), "the job to start")
    cloud(lab, "fault", "preempt", "lab-doomed-1", "--notice=280")
    await_status(lab, "has notice: host lab-doomed-1 is being preempted")
    lab.run("scancel", job)


def test_the_log_has_a_line_for_each_transition_with_its_job_and_cause(lab):
    def story():
        lines = re.findall(rf"slice={made['id']} state=(\w+) (.*) hosts=", lab.log("sliced"))
        assert all("job=" in rest and "cause=" in rest for _, rest in lines)
        return [
            (state, *re.search(r'job=(\d+) cause="(.*)"', rest).groups()) for state, rest in lines
        ]

    first = occupy(lab, TWO, "-plogged")
    made = await_slice(lab, "logged", "ready")
    cancel(lab, first)
    wait_until(lambda: ("ready", str(first), "the job has left it") in story(), "the job's end")
    second = occupy(lab, TWO, "-plogged", "--no-requeue")
    wait_until(lambda: ("ready", str(second), "the job has been given it") in story(), "the next")
    cloud(lab, "fault", "crash", "lab-logged-1")
    wait_until(lambda: story()[-1][:2] == ("gone", str(second)), "the slice to go")

    states = list(dict.fromkeys(state for state, _, _ in story()))
    assert states == ["wanted", "ordered", "registering", "ready", "deleting", "gone"]
    assert story()[-2][:2] == ("deleting", str(second)) and "lab-logged-1" in story()[-2][2]
    assert len(set(story())) == len(story())


@pytest.mark.parametrize("client", ["srun", "salloc"])
def test_a_terminal_is_told_how_its_slice_is_coming_on(lab, client):
    told = lab.home / f"{client}.err"
    cloud(lab, "stockout", OTHER_ZONE, "on")
    with told.open("w") as stderr:
        process = lab.popen(
            client, TWO, f"-p{client}", "true", stderr=stderr, stdin=subprocess.PIPE
        )
    with process:
        try:
            words = (
                f"1 slice of v5p=2x2x2 to come: waiting for capacity (on-demand in {OTHER_ZONE})"
            )
            wait_until(lambda: words in told.read_text(), f"{client} to say '{words}'")
        finally:
            cloud(lab, "stockout", OTHER_ZONE, "off")
        assert process.wait(120) == 0
    progress = re.findall(rf"^{client}: \[(\d+):(\d\d)\] (.*)", told.read_text(), re.M)
    seconds = [60 * int(minutes) + int(rest) for minutes, rest, _ in progress]
    assert all(later - earlier >= 2 for earlier, later in zip([0, *seconds], seconds))
    assert progress and (seconds[-1] > 60 or len({p[2] for p in progress}) == len(progress))


def test_a_watch_fits_its_terminal_and_keeps_the_top(lab):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (8, 80))
    with lab.popen("sslice", "status", "--watch", "--interval=1", stdout=theirs) as watch:
        os.close(theirs)
        shown = ""
        while shown.count("\x1b[2J") < 3:
            shown += os.read(ours, 4096).decode()
        os.killpg(watch.pid, signal.SIGTERM)
    os.close(ours)
    page = shown.split("\x1b[2J")[2].removesuffix("\x1b[H").splitlines()
    assert len(page) == 7 and page[1].startswith("sliced") and "do not fit" in page[-1]


def test_the_troubles_of_sliced_and_a_held_job_are_shown(start_lab):
    lab = start_lab(cluster("a Hosts=2"), slurm_conf=QUICK)
    cloud(lab, "quota", "chips", "4")
    job = submit(lab, TWO)
    await_status(
        lab, f"job {job} v5p=2x2x2: it is held until scontrol release: the quota can never"
    )

    cloud(lab, "fail", "compute.instanceGroupManagers.list", "503", "--times=1000")
    lab.run("lab", "kill", "sliced")
    assert "sliced is NOT RUNNING" in status_text(lab)
    lab.run("lab", "start", "sliced")
    await_status(lab, "sliced is running, with TROUBLE: cloud for ")
    assert "HTTP 503" in status(lab)["sliced"]["troubles"][0]["trouble"]
    assert "sliced" not in status_text(lab, user="nobody")
    cloud(lab, "fail", "compute.instanceGroupManagers.list", "503", "--times=0")
    await_status(lab, "sliced is running NODESET")


def test_private_jobs_and_nodes_stay_private(start_lab):
    lab = start_lab(
        cluster(pairs("s", 1), "d Hosts=2"), slurm_conf=QUICK + "PrivateData=jobs,cloud"
    )
    running, waiting = occupy(lab, TWO, "-ps"), submit(lab, TWO, "-ps")
    cancel(lab, occupy(lab, TWO, "-pd"))
    cloud(lab, "hold", "deletion", "on")
    reshaper = submit(lab, ONE, "-pd")
    await_status(lab, f"job {reshaper} needs its hosts")
    own = lab.sbatch(TWO, "-ps", "--hold", user="nobody")

    def seen():
        return json.loads(lab.run("sslice", "status", "--json", user="nobody").stdout)

    assert [job["job"] for job in seen()["waiting"]] == [own]
    assert not any(each["jobs"] for each in seen()["slices"])
    text = status_text(lab, user="nobody")
    assert "v5p=2x2x2 ready - " in text and "another job needs its hosts" in text
    assert f"ready {running} " in status_text(lab) and f"job {waiting} " in status_text(lab)

    with (lab.conf / "slurm.conf").open("a") as conf:
        conf.write("\nPrivateData=jobs,nodes,cloud\n")
    lab.run("scontrol", "reconfigure")
    await_status(lab, "PrivateData hides the nodes", user="nobody")
    assert (seen()["slices"], [job["job"] for job in seen()["waiting"]]) == ([], [own])
