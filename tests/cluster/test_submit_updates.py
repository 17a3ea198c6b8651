"""scontrol update cannot set a job against its layout, but can give a pending job another."""

import pytest
from submitting import SAY_LAYOUT, SITE, held, layout_of, outline, refusal

SMALL = ("v5p=2x2x2", 2, "p", "tpu:v5p:4")
LARGE = ("v5p=2x2x4", 4, "p", "tpu:v5p:4")
OTHER = ("v6e=1x1", 1, "one", "tpu:v6e:1")

CONTRADICTIONS = [
    "NumNodes=1",
    "NumNodes=3-8",
    "NodeList=lab-p-[0-3]",
    "ReqNodeList=plain-0",
    "Gres=tpu:2",
    "Gres=tpu:v6e:4",
    "NumTasks=1",
    "Partition=e",
    "Partition=plain",
    "OverSubscribe=YES",
    "Comment=layout=v5p=2x2x3",
    "Comment=layout=",
]


@pytest.fixture(scope="module")
def lab(start_module_lab):
    closed = "NodeSet=closed Type=v6e Mode=dynamic Hosts=8 Zones=us-east5-a"
    return start_module_lab(SITE + closed, ordinary_nodes=1)


def pending(lab, *options):
    return held(lab, "--layout=v5p=2x2x2", *options, user="nobody")


def update(lab, job, *changes, user="nobody"):
    lab.run("scontrol", "update", f"job={job}", *changes, user=user)


def refused(lab, job, *changes, **options):
    return refusal(lab, "scontrol", "update", f"job={job}", *changes, **options)


def settings(lab, job):
    """The job's fields, but for those that the clock and the scheduler move."""
    return {k: v for k, v in lab.job(job).items() if k not in ("RunTime", "LastSchedEval")}


@pytest.mark.parametrize("change", CONTRADICTIONS)
def test_a_pending_job_cannot_be_set_against_its_layout(lab, change):
    job = pending(lab)
    before = settings(lab, job)
    refused(lab, job, "JobName=changed", change)
    assert settings(lab, job) == before


def test_a_running_job_keeps_its_slice_whole(lab):
    job = lab.sbatch("--layout=v5p=2x2x2", script="until [ -e stop ]; do sleep 0.1; done")
    first = lab.wait_for_job(job, "RUNNING")["BatchHost"]
    for change in [*CONTRADICTIONS, f"NodeList={first}", "Comment=layout=v5p=2x2x4"]:
        assert "no longer pending" in refused(lab, job, change)
    update(lab, job, "TimeLimit=30", "Comment=mine", "AdminComment=watched", user=None)
    assert outline(lab.job(job)) == SMALL
    (lab.home / "stop").touch()
    lab.wait_for_job(job)


@pytest.mark.parametrize(
    "change, field, value",
    [
        ("JobName=other", "JobName", "other"),
        ("TimeLimit=10", "TimeLimit", "00:10:00"),
        ("Comment=mine", "Comment", "mine"),
        ("NumTasks=8", "NumTasks", "8"),
        ("ReqNodeList=lab-p-3", "ReqNodeList", "lab-p-3"),
        ("ExcNodeList=lab-p-3", "ExcNodeList", "lab-p-3"),
        ("NumNodes=1-4", "JobState", "PENDING"),
        ("Partition=e,p", "JobState", "PENDING"),
        ("Gres=tpu:4", "JobState", "PENDING"),
        ("Gres=none", "JobState", "PENDING"),
    ],
)
def test_harmless_updates_work(lab, change, field, value):
    job = pending(lab)
    update(lab, job, change)
    after = lab.job(job)
    assert (after[field], outline(after)) == (value, SMALL)


@pytest.mark.parametrize("words", ["watched", "", "[slices/1 layout=v6e=2x2]"])
def test_an_admins_comment_leaves_the_record_alone(lab, words):
    job, plain = pending(lab), held(lab)
    for each in (job, plain):
        update(lab, each, "AdminComment=earlier", user=None)
        update(lab, each, f"AdminComment={words}", user=None)
        assert "earlier" not in lab.job(each).get("AdminComment", "")
    assert (outline(lab.job(job)), layout_of(lab.job(plain))) == (SMALL, None)


@pytest.mark.parametrize(
    "options, wanted, tasks",
    [
        ("", LARGE, 4),
        ("", ("v5p=2x2x1", 1, "p", "tpu:v5p:4"), 1),
        ("", OTHER, 1),
        ("-n4", LARGE, 8),
        ("--ntasks-per-node=2", OTHER, 2),
    ],
    ids=["larger", "smaller", "another family", "tasks", "tasks on each host"],
)
def test_a_pending_job_runs_with_its_new_layout(lab, options, wanted, tasks):
    script = f"srun --gres=none sh -c '{SAY_LAYOUT}'"
    job = held(lab, "--layout=v5p=2x2x2", *options.split(), script=script, user="nobody")
    update(lab, job, f"Comment=layout={wanted[0].upper()}")
    lab.run("scontrol", "release", job)
    done = lab.wait_for_job(job)
    assert (outline(done), done["Comment"]) == (wanted, f"layout={wanted[0]}")
    assert lab.output(job).split() == [wanted[0]] * tasks


@pytest.mark.parametrize(
    "changes, user",
    [
        (["Comment=layout=v5p-32"], "daemon"),
        (["Comment=layout=v5p-32", "Priority=999999"], "nobody"),
        (["Comment=layout=v5p-32", "ExcNodeList=no-such-node"], "nobody"),
        (["Comment=layout=v5p=2x2x2,numa=off", "Licenses=no-such"], "nobody"),
        (["Comment=layout=v6e=4x8"], "nobody"),
    ],
    ids=["another user", "priority", "bad node", "same size", "closed partition"],
)
def test_a_new_layout_that_slurm_refuses_leaves_the_old_one(lab, changes, user):
    lab.run("scontrol", "update", "PartitionName=closed", "State=DRAIN")
    job = held(lab, "--layout=v5p-16", script="scontrol -d show job $SLURM_JOB_ID", user="nobody")
    before = settings(lab, job)
    refused(lab, job, *changes, user=user)
    lab.wait_until(lambda: settings(lab, job) == before, "the job to be as it was")
    lab.run("scontrol", "release", job)
    lab.wait_for_job(job)
    assert " GRES=tpu:v5p:4" in lab.output(job)


def test_an_array_changes_by_the_task_or_whole(lab):
    job = pending(lab, "--array=0-3")

    def outlines():
        return [outline(lab.job(f"{job}_{task}")) for task in range(4)]

    update(lab, f"{job}_1", "Comment=layout=v5p-32")
    assert outlines() == [SMALL, LARGE, SMALL, SMALL]
    refused(lab, job, "NumNodes=3")
    update(lab, job, "Comment=layout=v6e=1x1")
    assert outlines() == [OTHER] * 4


def test_a_heterogeneous_job_changes_by_the_component(lab):
    job = pending(lab, ":", "-n1")
    lab.run("scontrol", "update", f"job={job}", "Comment=layout=v5p-32", check=False)
    assert outline(lab.job(f"{job}+0")) == SMALL
    update(lab, f"{job}+0", "Comment=layout=v5p-32")
    assert outline(lab.job(f"{job}+0")) == LARGE
    assert outline(lab.job(f"{job}+1")) == (None, 1, "plain", "")


def test_a_job_with_no_layout_cannot_be_moved_onto_slices(lab):
    job = held(lab)
    refused(lab, job, "Partition=p")
    refused(lab, job, "Comment=layout=v5p")
    assert outline(lab.job(job)) == (None, 1, "plain", "")
