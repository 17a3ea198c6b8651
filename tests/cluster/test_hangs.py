"""Jobs that go quiet, steps that lose a task, and loops that would have no end."""

import signal

from lifecycle import cloud, finish
from planning import await_queued
from restarting import await_run, crash, hosts_of_run, train
from scheduling import INSERT, ONE, QUICK, TWO, cluster, state, status, wait_for_words

CHATTER = "until [ -e go-$SLURM_JOB_ID ]; do echo working; sleep .5; done"


def test_a_quiet_job_is_warned_and_restarted_and_one_with_output_anywhere_is_not(start_lab):
    lab = start_lab(cluster("d Hosts=12 DefaultStall=0:15"), slurm_conf=QUICK)
    on_second_host = f"[ $SLURM_PROCID = 1 ] || exec sleep infinity; {CHATTER}"
    spared = [
        lab.sbatch(ONE, script=f"srun sh -c '{CHATTER}'"),
        lab.sbatch(ONE, script=f"srun -o own.out sh -c '{CHATTER}'"),
        lab.sbatch(TWO, script=f"srun -o task-%t.out sh -c '{on_second_host}'"),
        lab.sbatch(f"{ONE},stall=off", script="sleep infinity"),
        lab.sbatch(ONE, "--no-requeue", script="sleep infinity"),
        lab.sbatch(f"{ONE},stall=0:05", script="sslice done; sleep infinity"),
    ]
    for job in spared:
        lab.wait_for_job(job, "RUNNING")
    hang = '[ -z "$SLURM_RESTART_COUNT" ] || exit 0; trap "{}" TERM; {} while :; do sleep 1; done'
    # A library's own log is no output.
    logging = "while :; do date >&3; sleep 1; done 3>library.log & "
    saving = hang.format("echo saved; exit", "")
    saves = lab.sbatch(TWO, script=f"srun sh -c '{saving}'", user="nobody")
    deaf = lab.sbatch(f"{ONE},stall=0:05", script=f"srun sh -c '{hang.format('', logging)}'")
    once = lab.sbatch(f"{ONE},stall=0:05", "--no-requeue", script="sleep infinity")

    for job, time in [(saves, "0:15"), (deaf, "0:05")]:
        assert lab.wait_for_job(job)["Restarts"] == "1"
        cause = f"it has had no output for its stall time of {time}"
        assert f"slices: {cause}; the job has been signalled" in lab.output(job)
        assert f"starts again, because {cause}" in lab.output(job)
    assert lab.output(saves).count("saved\n") == 2
    lab.wait_for_job(once, "NODE_FAIL")
    assert {(state(lab, job), lab.job(job)["Restarts"]) for job in spared} == {("RUNNING", "0")}


def test_a_step_does_not_wait_for_ever_for_a_task_that_has_failed(start_lab):
    lab = start_lab(cluster("d Hosts=8"), slurm_conf=QUICK)
    task = "sh -c '[ $SLURM_PROCID = 0 ] || exit {}; " + CHATTER + " >/dev/null'"
    spared = [
        lab.sbatch(TWO, script=f"srun --kill-on-bad-exit=0 {task.format(3)}"),
        lab.sbatch(TWO, script=f"srun {task.format(0)}"),
        lab.sbatch(TWO, script=f"srun {task.format(128 + signal.SIGUSR1)}"),
    ]
    lab.wait_until(lambda: "Exited with exit code 3" in lab.output(spared[0]), "a task to fail")
    lab.wait_until(lambda: "Exited with exit code 138" in lab.output(spared[2]), "a signal")
    job = lab.sbatch(TWO, script=f"srun {task.format(3)}", user="nobody")
    assert lab.wait_for_job(job, "FAILED")["Restarts"] == "0"
    assert "a task of step 0 failed 30 seconds ago" in lab.output(job)
    assert [state(lab, each) for each in spared] == ["RUNNING"] * 3


def test_the_failed_step_may_be_on_a_later_component(start_lab):
    lab = start_lab(cluster("d Hosts=3"), slurm_conf=QUICK)
    script = "srun --het-group=1 sh -c '[ $SLURM_PROCID = 0 ] || exit 3; sleep infinity'"
    job = lab.sbatch(ONE, ":", TWO, script=script + " || echo the step has failed")
    lab.wait_until(lambda: "the step has failed" in lab.output(job), "the step to end")


def test_a_job_that_keeps_losing_a_host_is_held_and_preemptions_do_not_count(start_lab):
    lab = start_lab(cluster("d Hosts=2 MaxRestarts=2 Capacity=on-demand,spot"), slurm_conf=QUICK)
    preempted = train(lab, f"{ONE},capacity=spot")
    job = train(lab, ONE)
    for run in range(2):
        cloud(lab, "fault", "preempt", hosts_of_run(lab, preempted, run)[0])
        crash(lab, hosts_of_run(lab, job, run)[0])
    reason = wait_for_words(lab, job, "2 times in a row (MaxRestarts)")
    assert "held until scontrol release" in reason and "in repair" in reason
    await_run(lab, preempted, 2)
    assert lab.job(job)["Priority"] == "0"

    lab.run("scontrol", "release", job)
    crash(lab, hosts_of_run(lab, job, 2)[0])
    await_run(lab, job, 3)
    finish(lab, job)


def test_a_set_whose_boots_keep_failing_stops_ordering_until_told(start_lab):
    lab = start_lab(
        cluster("d Hosts=1 StartupScript=boot.sh"),
        slurm_conf=QUICK,
        files={"boot.sh": "test -e /run/lab/mended\n"},
    )
    job = lab.sbatch(ONE)

    def troubles():
        return {each["subject"]: each["trouble"] for each in status(lab)["sliced"]["troubles"]}

    lab.wait_until(lambda: "boots" in troubles(), "the set to stop", 300)
    assert "`sslice resume d`: host lab-d-0: boot failed at StartupScript" in troubles()["boots"]
    wait_for_words(lab, job, "has stopped ordering")
    await_queued(lab, job)
    assert lab.calls()[INSERT] == 5

    lab.run("touch", "/run/lab/mended")
    lab.run("sslice", "resume", "d")
    assert lab.wait_for_job(job)["Restarts"] == "0"
    lab.wait_until(lambda: not troubles(), "the trouble to end")
