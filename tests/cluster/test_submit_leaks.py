"""A layout belongs to one job, or to one component of a heterogeneous job."""

import pytest
from submitting import SAY_LAYOUT, SITE, held, layout_of, refusal

P, E = "v5p=2x2x1", "v6e=2x2"
OUTER = {
    "sbatch": ["sbatch", "--wait", "--output=outer.out", f"--layout={P}", "outer.sh"],
    "salloc": ["salloc", f"--layout={P}", "sh", "-c", "sh outer.sh >outer.out"],
    "srun": ["srun", f"--layout={P}", "--output=outer.out", "sh", "outer.sh"],
}
PLACES = [(P, None), (None, P), (P, E), (None, P, None), (P, None, E)]


@pytest.fixture(scope="module")
def lab(start_module_lab):
    return start_module_lab(
        SITE.replace("KeepWarm=0:02", ""),
        ordinary_nodes=2,
        slurm_conf="SchedulerParameters=bf_interval=1,batch_sched_delay=0",
    )


def inside(lab, outer, script):
    """The lines that a script prints inside a job whose layout is P."""
    (lab.home / "outer.sh").write_text(f"#!/bin/sh\nset -e\n{script}\n")
    lab.run(*OUTER[outer])
    return lab.read_log("outer.out").splitlines()


@pytest.mark.parametrize("outer", OUTER)
def test_a_nested_job_has_only_the_layout_that_it_asks_for(lab, outer):
    (lab.home / "plain.sh").write_text(f"#!/bin/sh\n{SAY_LAYOUT}\n")
    (lab.home / "own.sh").write_text(f"#!/bin/sh\n#SBATCH --layout={E}\n{SAY_LAYOUT}\n")
    *jobs, plain_shell, own_shell = inside(
        lab,
        outer,
        f"""exec 2>/dev/null
        sbatch --parsable plain.sh
        sbatch --parsable own.sh
        sbatch --parsable --layout={E} plain.sh
        sbatch --parsable --layout={P} own.sh
        salloc sh plain.sh
        salloc --layout={E} sh plain.sh""",
    )
    assert [layout_of(lab.wait_for_job(job)) for job in jobs] == [None, E, E, P]
    assert [lab.output(job).strip() for job in jobs] == ["none", E, E, P]
    assert (plain_shell, own_shell) == ("none", E)


def test_an_srun_that_leaves_its_job_leaves_the_layout_too(lab):
    srun = "env -u SLURM_JOB_ID -u SLURM_JOBID srun"
    script = f"{srun} -p plain sh -c '{SAY_LAYOUT}'; {srun} --layout={E} sh -c '{SAY_LAYOUT}'"
    assert inside(lab, "salloc", script) == ["none", E]


def test_a_step_may_repeat_its_jobs_layout_but_not_contradict_it(lab):
    in_job = ["salloc", f"--layout={P}", "srun"]
    for layout in (P, "v5p", "V5P-8"):
        assert lab.run(*in_job, f"--layout={layout}", "sh", "-c", SAY_LAYOUT).stdout == P + "\n"
    for layout in (E, "v5p=2x2x2", f"{P},slices=2", "a100x4"):
        assert f"this job has {P};" in refusal(lab, *in_job, f"--layout={layout}", "true")
    assert "this job has no layout" in refusal(lab, "salloc", "srun", f"--layout={P}", "true")


def options_for(layouts):
    return [f"--layout={layout}" if layout else "-n1" for layout in layouts]


def on_one_line(layouts):
    return " : ".join(options_for(layouts)).split()


def layouts_of(lab, job, count):
    return tuple(layout_of(lab.job(f"{job}+{offset}")) for offset in range(count))


@pytest.mark.parametrize("layouts", PLACES, ids=str)
def test_components_on_sbatchs_command_line(lab, layouts):
    job = held(lab, *on_one_line(layouts))
    assert layouts_of(lab, job, len(layouts)) == layouts


@pytest.mark.parametrize("layouts", PLACES, ids=str)
def test_components_in_a_script(lab, layouts):
    lines = "#SBATCH hetjob\n".join(f"#SBATCH {option}\n" for option in options_for(layouts))
    job = held(lab, script=lines + "true")
    assert layouts_of(lab, job, len(layouts)) == layouts


@pytest.mark.parametrize("layouts", [(P, None), (None, P), (P, E)], ids=str)
@pytest.mark.parametrize("command", ["sbatch", "salloc", "srun"])
def test_each_component_runs_with_its_own_layout(lab, command, layouts):
    (lab.home / "say.sh").write_text(f"{SAY_LAYOUT}\n")
    steps = "for n in 0 1; do srun --het-group=$n sh say.sh; done"
    if command == "sbatch":
        job = lab.sbatch(*on_one_line(layouts), script=steps)
        lab.wait_for_job(f"{job}+0")
        seen = lab.output(job).split()
    elif command == "salloc":
        seen = lab.run("salloc", *on_one_line(layouts), "sh", "-c", steps).stdout.split()
    else:
        done = lab.run("srun", "--label", *on_one_line(layouts), "sh", "say.sh")
        seen = [line.split()[-1] for line in sorted(done.stdout.splitlines())]
    assert seen == [layout or "none" for layout in layouts]
