"""Bad requests are refused at submission, with the cause and a request that would be taken."""

import pytest
from submitting import SITE, cloud_writes, held, layout_of, queue, refusal


@pytest.fixture(scope="module")
def lab(start_module_lab):
    return start_module_lab(SITE, ordinary_nodes=1)


@pytest.mark.parametrize(
    "options, cause, advice, mended",
    [
        ("--layout=v5p=2x2x3", "layout v5p=2x2x3: ", "v5p=2x2x4", "--layout={}"),
        ("--layout=v6e=4x2", "layout v6e=4x2: ", "v6e=2x4", "--layout={}"),
        ("--layout=v9z", "layout v9z: ", "v5p", "--layout={}"),
        ("--layout=z9000=8", "z9000 is not a known TPU or GPU", "v6e", "--layout={}"),
        ("--layout=v6e-8,num_slices=2", "not a key", "slices=2", "--layout=v6e-8,{}"),
        ("--layout=v5p,chips=16", "not a key", "v5p=2x2x4", "--layout={}"),
        ("--layout=spot=true", "not a key", "capacity=spot", "--layout=v6e,{}"),
        ("--layout=v5p|", "one | each", "v6e=4x4|v5p=2x2x4", "--layout={}"),
        ("--layout=v4", "no node set has v4 hosts", "tpu7x", "--layout={}"),
        ("--layout=v6e=4x8", "e has 4 hosts", "v6e=4x4", "--layout={}"),
        ("--layout=v6e=16x16", "MaxSliceHosts=8", "v6e=4x4", "--layout={}"),
        ("--layout=v5p=4x4x4", "MaxSliceHosts=8", "v5p=2x4x4", "--layout={}"),
        ("--layout=v5p-64,slices=3", "p has 16 hosts", "v5p=2x4x4,slices=2", "--layout={}"),
        ("--layout=v5p-16,capacity=spot", "(on-demand)", "v5p=2x2x2", "--layout={}"),
        ("--layout=v5p=2x2x4 -N2", "-N asks for 2", "-N 4", "--layout=v5p=2x2x4 {}"),
        ("--layout=v5p=2x2x4 -N5-8", "-N asks for 5", "-N 4", "--layout=v5p=2x2x4 {}"),
        ("--layout=v5p-32 -N2 -w lab-p-[0-1]", "-N asks for 2", "-N 4", "--layout=v5p-32 {}"),
        ("--layout=v5p -N3", "no v5p slice has 3 hosts", "-N 4", "--layout=v5p {}"),
        ("--layout=v5p --gres=tpu:2", "4 chips on each", "--gres=tpu:4", "--layout=v5p {}"),
        ("--layout=v5p --gres=tpu:v6e:4", "contradicts", "--gres=tpu:4", "--layout=v5p {}"),
        ("--layout=v5p --no-kill", "--no-kill cannot", "leave it out", "--layout=v5p"),
        ("--layout=v5p -s", "one job", "leave out --oversubscribe", "--layout=v5p"),
        ("--layout=v5p-32 -n2", "2 tasks cannot cover", "-n 4", "--layout=v5p-32 {}"),
        (
            "--layout=v5p-16 -n8 --ntasks-per-node=2",
            "do not fit",
            "-n 4",
            "--layout=v5p-16 --ntasks-per-node=2 {}",
        ),
        ("--layout=v5p -p e", "partition cannot serve", "-p p", "--layout=v5p {}"),
        ("--layout=v5p -p plain", "partition cannot serve", "-p p", "--layout=v5p {}"),
        ("--layout=v5p -w plain-0", "nodes named cannot", "leave -w out", "--layout=v5p"),
        ("--layout=v5p-16 -w lab-p-0,lab-e-0", "nodes named", "leave -w out", "--layout=v5p-16"),
        ("--layout=v5p-8 -w lab-p-[0-1]", "-w names 2", "a larger slice", "--layout=v5p-16"),
        ("-p x", "makes a slice for each job", "--layout=tpu7x=2x2x2", "-p x {}"),
        ("-p p --gres=tpu:4", "makes a slice for each job", "--layout=v5p=2x2x1", "-p p {}"),
        ("--layout=a100x4", "no node has an NVIDIA A100", "ask the admin", "-p plain"),
        ("--layout=cpu -p one", "partition cannot serve", "leave -p out", "--layout=cpu"),
        ("--layout=cpu --gres=tpu:1", "tpu:1 contradicts", "leave that out", "--layout=cpu"),
    ],
)
def test_a_refusal_names_the_cause_and_a_way_out(lab, options, cause, advice, mended):
    before = queue(lab), cloud_writes(lab)
    said = refusal(lab, "sbatch", *options.split(), "--wrap=true")
    assert cause in said and advice in said.rsplit(";", 1)[1]
    assert said.endswith("Batch job submission failed: Invalid argument\n")
    assert "retry" not in said
    assert (queue(lab), cloud_writes(lab)) == before
    held(lab, *mended.format(advice).split())


@pytest.mark.parametrize("command", ["salloc", "srun"])
def test_interactive_commands_are_refused_alike(lab, command):
    assert "try v6e=2x4" in refusal(lab, command, "--layout=v6e=4x2", "true")
    assert "--no-kill cannot" in refusal(lab, command, "--layout=v5p", "--no-kill", "true")


@pytest.mark.parametrize(
    "layout, cause",
    [
        ("v5p\nv6e", "whitespace or a control character"),
        ("v5p,a=" + "b" * 1100, "the limit is 1024"),
        ("%s%n", "layout %s%n: "),
        ("slices=2", "needs hardware"),
    ],
    ids=["newline", "long", "percent", "no hardware"],
)
def test_odd_text_stays_text(lab, layout, cause):
    assert cause in refusal(lab, "sbatch", f"--layout={layout}", "--wrap=true")


def test_a_refused_component_refuses_the_whole_job(lab):
    before = queue(lab)
    said = refusal(lab, "sbatch", "--layout=v5p", ":", "--layout=v6e=4x2", "--wrap=true")
    assert "try v6e=2x4" in said
    assert queue(lab) == before


def test_neither_variables_nor_comments_give_a_job_a_layout(lab):
    names = [
        "SLURM_JOB_LAYOUT",
        "SLICES_LAYOUT",
        "SLURM_SPANK_SLICES_LAYOUT",
        "_SLURM_SPANK_OPTION_slices_layout",
        "SLURM_SPANK__SLURM_SPANK_OPTION_slices_layout",
    ]
    comment = "--comment=[slices/1 layout=v5p=2x2x1]"
    job = lab.job(held(lab, comment, env=dict.fromkeys(names, "v5p"), user="nobody"))
    assert (layout_of(job), job["Partition"]) == (None, "plain")


def test_a_pair_cannot_break_out_of_the_jobs_record(lab):
    job = held(lab, "--layout=v5p=2x2x1,a=][slices/1")
    lab.run("scontrol", "update", f"job={job}", "NumNodes=1")
    assert lab.job(job)["AdminComment"].count("]") == 1
