"""A layout is honoured or refused, whichever way it comes in."""

import json
import subprocess

import pytest
from submitting import SAY_LAYOUT, SITE, held, layout_of, outline, refusal

P, E, X = "v5p=2x2x1", "v6e=2x2", "tpu7x=2x2x1"

# Each step waits for the other, so they finish only if they run side by side.
TWO_STEPS = """for own in 0 1; do
    srun --exact -n1 -c1 --gres=tpu:1 sh -c \
        "touch $SLURM_JOB_ID.$own; until [ -e $SLURM_JOB_ID.$((1 - own)) ]; do sleep .1; done" &
done 2>/dev/null; wait"""


@pytest.fixture(scope="module")
def lab(start_module_lab):
    short = "NodeSet=short Type=l4 Hosts=1 Zones=us-east5-a MaxLifetime=2:00:00\n"
    return start_module_lab(
        SITE.replace("KeepWarm=0:02", "") + short,
        ordinary_nodes=1,
        slurm_conf="ScronParameters=enable\nSchedulerParameters=bf_interval=1,batch_sched_delay=0",
    )


@pytest.mark.parametrize(
    "line, variable, directive, wanted",
    [
        ("", P, "", P),
        ("", P, f"--layout={E}", P),
        ("", P, f"--comment=layout={E}", P),
        ("", "", f"--layout={E}", E),
        ("", "", "--comment=Layout=v6e-4", E),
        (f"--layout={X}", P, f"--layout={E}", X),
        (f"--layout={X}", "", f"--comment=layout={E}", X),
        (f"--comment=layout={X}", P, f"--layout={E}", X),
        (f"--comment layout={X} --layout=tpu7x-8", "", "", X),
        ("--layout=", P, f"--layout={E}", None),
    ],
)
def test_the_command_line_overrides_the_environment_and_that_the_script(
    lab, line, variable, directive, wanted
):
    script = f"#SBATCH {directive}\ntrue"
    job = lab.job(held(lab, *line.split(), script=script, env={"SBATCH_LAYOUT": variable}))
    assert (layout_of(job), job.get("Comment")) == (wanted, wanted and f"layout={wanted}")


def test_a_comment_is_judged_like_the_option(lab):
    sbatch = ["sbatch", "--wrap=true"]
    assert "write slices=2" in refusal(lab, *sbatch, "--comment=layout=v6e,num_slices=2")
    assert "keep one" in refusal(lab, *sbatch, f"--comment=layout={P}", f"--layout={E}")
    assert "try v6e=2x4" in refusal(lab, *sbatch, env={"SBATCH_LAYOUT": "v6e=4x2"})
    refusal(lab, "scontrol", "update", f"job={held(lab)}", "Comment=layout=b900=8")
    refusal(lab, "scontrol", "update", f"job={held(lab, '--layout=v5p')}", "Comment=layout=v5p,b=1")


def test_a_comment_gives_only_its_own_component_a_layout(lab):
    job = held(lab, f"--comment=layout={P}", ":", "-n1", ":", f"--comment=layout={E}")
    assert [layout_of(lab.job(f"{job}+{offset}")) for offset in range(3)] == [P, None, E]


def test_a_variable_is_not_inherited_by_the_jobs_that_its_job_submits(lab):
    outer = lab.sbatch(script="sbatch --parsable --hold --wrap=true", env={"SBATCH_LAYOUT": P})
    assert layout_of(lab.wait_for_job(outer)) == P
    assert layout_of(lab.job(lab.output(outer).strip())) is None
    shell = f"{SAY_LAYOUT}; salloc sh -c '{SAY_LAYOUT}'"
    assert lab.run("salloc", "sh", "-c", shell, env={"SALLOC_LAYOUT": P}).stdout == f"{P}\nnone\n"


def test_srun_takes_a_comment(lab):
    assert lab.run("srun", f"--comment=layout={P}", "sh", "-c", SAY_LAYOUT).stdout == f"{P}\n"


def test_a_programs_arguments_are_its_own(lab):
    """srun's own environment, which its prolog sees, tells the hosts who chose the binding."""
    prolog = lab.home / "prolog"
    prolog.write_text('#!/bin/sh\necho "$SLURM_SLICES_USER_BINDS"\n')
    prolog.chmod(0o755)
    srun = ["srun", f"--layout={P}", f"--prolog={prolog}"]
    done = lab.run(*srun, "echo", "--jobid", "7", "--cpu-batch")
    assert done.stdout.splitlines() == ["0", "--jobid 7 --cpu-batch"]
    assert lab.run(*srun, "--cpu-bind=none", "true").stdout == "1\n"
    said = refusal(lab, *srun, "-n3", "echo", "--gres=none")
    assert "cannot share" in said and "Unable to allocate" in said


def test_a_steps_layout_is_checked_against_its_own_component(lab):
    steps = [(0, P), (1, "cpu"), (1, P), (0, E), (0, f"{P},chips=16")]
    script = "".join(
        f"srun --het-group={group} --layout={layout} true 2>/dev/null && echo ran || echo refused\n"
        for group, layout in steps
    )
    job = lab.sbatch(f"--layout={P}", ":", "--layout=cpu", script=script)
    lab.wait_for_job(f"{job}+0")
    assert lab.output(job).split() == ["ran", "ran", "refused", "refused", "refused"]


@pytest.mark.parametrize("command", ["sbatch", "salloc"])
def test_steps_share_the_memory_that_came_with_the_layout(lab, command):
    if command == "sbatch":
        lab.wait_for_job(lab.sbatch(f"--layout={P}", script=TWO_STEPS))
    else:
        lab.run("salloc", f"--layout={P}", "sh", "-c", TWO_STEPS)


def test_submitits_default_node_count_gives_way(lab):
    script = "#SBATCH --nodes=1\n#SBATCH --ntasks-per-node=2\nsrun python3 -m {}"
    job = lab.job(held(lab, "--layout=v6e-16", script=script.format("submitit.core._submit")))
    assert (outline(job)[:2], job["NumTasks"]) == (("v6e=4x4", 4), "8")
    by_hand = "#!/bin/sh\n" + script.format("train")
    assert "use -N 4" in refusal(lab, "sbatch", "--layout=v6e-16", input=by_hand)


@pytest.mark.parametrize("request_", [f"--layout={P}", "--layout=l4 -t5", "-pshort -t5"])
def test_temporary_disk_is_met_by_the_boot_disk(lab, request_):
    lab.run("sbatch", "--test-only", *request_.split(), "--tmp=10G", "--wrap=true")
    assert "--tmp" in refusal(lab, "sbatch", *request_.split(), "--tmp=1T", "--wrap=true")


@pytest.mark.parametrize("request_", ["--layout=l4", "-pshort"])
def test_a_least_time_brings_the_limit_under_the_vms_lifetime(lab, request_):
    limit = lab.job(held(lab, request_, "--time=1-0", "--time-min=30"))["TimeLimit"]
    assert "01:30:00" < limit < "02:00:00"


@pytest.fixture(scope="module")
def rest(lab):
    """A function that submits a job through slurmrestd, and returns the reply."""
    if lab.run("sh", "-c", "command -v slurmrestd", check=False).returncode != 0:
        pytest.skip("needs slurmrestd; see contrib/setup --tests")
    # Its other plugins need an accounting database.
    api = "slurmctld" if lab.slurm_version >= (23, 11) else "v0.0.38"
    socket = lab.home / "rest.socket"
    with (lab.logs / "slurmrestd.log").open("w") as log:
        server = lab.popen(
            *["slurmrestd", "-a", "rest_auth/local", "-s", api, f"unix:{socket}"],
            env={"SLURMRESTD_SECURITY": "disable_unshare_sysv,disable_unshare_files"},
            user="nobody",
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )
    curl = ["curl", "--silent", "--unix-socket", socket]

    def paths():
        assert server.poll() is None, lab.log("slurmrestd")
        done = lab.run(*curl, "http://localhost/openapi/v3", user="nobody", check=False)
        return done.stdout and json.loads(done.stdout)["paths"]

    path = max(p for p in lab.wait_until(paths, "slurmrestd") if p.endswith("/job/submit"))

    def submit(script="true", variables=None, **fields):
        environment = {name: lab.environment[name] for name in ("PATH", "SLURM_CONF")}
        environment |= variables or {}
        if lab.slurm_version >= (23, 2):
            environment = [f"{name}={value}" for name, value in environment.items()]
        job = {"current_working_directory": str(lab.home), "environment": environment, **fields}
        done = lab.run(
            *curl,
            *["--header", "Content-Type: application/json", "--data-binary", "@-"],
            f"http://localhost{path}",
            input=json.dumps({"job": job, "script": f"#!/bin/sh\n{script}\n"}),
            user="nobody",
        )
        return json.loads(done.stdout)

    return submit


@pytest.mark.parametrize(
    "directive, fields",
    [
        ("", {"comment": "layout=v5p-8"}),
        (f"#SBATCH --layout={E}", {"variables": {"SBATCH_LAYOUT": "v5p-8"}}),
        ("#SBATCH --layout=v5p-8", {}),
    ],
    ids=["comment", "environment", "script"],
)
def test_a_job_from_slurmrestd_gets_its_slice(lab, rest, directive, fields):
    script = f'{directive}\n{SAY_LAYOUT}; echo "$SLURM_JOB_TPUS${{SBATCH_LAYOUT-}}"\n{TWO_STEPS}'
    job = rest(script, **fields)["job_id"]
    assert lab.wait_for_job(job)["Comment"] == f"layout={P}"
    assert lab.output(job).split() == [P, "0,1,2,3"]


def test_slurmrestd_is_refused_alike(rest):
    later = f"#SBATCH -n1\n#SBATCH hetjob\n#SBATCH --layout={P}\ntrue"
    for reply in (rest(comment="layout=b900=8"), rest("#SBATCH --layout=v6e=4x2"), rest(later)):
        assert reply["errors"] and not reply.get("job_id"), reply


def test_each_entry_of_a_crontab_has_its_own_layout(lab):
    if lab.run("sh", "-c", "command -v scrontab", check=False).returncode != 0:
        pytest.skip("this Slurm was packaged without scrontab")
    common = f"--chdir={lab.home} --open-mode=append"
    entries = [f"--layout={P}", "", f"--comment=layout={E}", f"--comment=mine --layout {P}"]
    crontab = "".join(
        f"#SCRON --job-name=cron {common}\n#SCRON {options}\n{when} {SAY_LAYOUT}\n"
        for options, when in zip(entries, ["* * * * *", *["0 0 1 1 *"] * 3])
    )
    lab.run("scrontab", "-", input=crontab)
    jobs = lab.run("squeue", "-h", "--name=cron", "--sort=i", "--format=%i").stdout.split()
    assert [layout_of(lab.job(job)) for job in jobs] == [P, None, E, P]

    for runs in (1, 2):

        def has_run():
            # Later releases let nobody change such a job, so it runs at the next full minute.
            if lab.slurm_version < (23, 0):
                lab.run("scontrol", "update", f"job={jobs[0]}", "StartTime=now", check=False)
            return lab.output(jobs[0]).split().count(P) >= runs

        lab.wait_until(has_run, "the entry to run on its slice")

    refused = lab.run("scrontab", "-", input="#SCRON --layout=b900=8\n@daily true\n", check=False)
    # The scrontab of later releases drops a plugin's message when it is refused.
    said = refused.stdout + refused.stderr if lab.slurm_version < (23, 0) else lab.log("slurmctld")
    assert refused.returncode != 0 and "not a known TPU or GPU" in said
    lab.run("scrontab", "-r")
