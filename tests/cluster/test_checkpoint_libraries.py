"""The handlers that people use, through a preemption: Orbax's, submitit's and Lightning's."""

import subprocess

import pytest
from driver import wait_until
from lifecycle import TWO_HOSTS, ZONE, config
from trainers import await_files, preempt_last_host

ORBAX = """
import os, pathlib, time
import jax, numpy, orbax.checkpoint as ocp

jax.distributed.initialize()
job, host = os.environ["SLURM_JOB_ID"], os.environ["SLURMD_NODENAME"]
options = ocp.CheckpointManagerOptions(save_interval_steps=10**9, enable_async_checkpointing=False)
manager = ocp.CheckpointManager(pathlib.Path(f"orbax-{job}").resolve(), options=options)
if step := manager.latest_step():
    state = manager.restore(step, args=ocp.args.StandardRestore())
    print("resumed", int(state["step"]) == step, flush=True)
while "SLURM_RESTART_COUNT" not in os.environ:
    step = (step or 0) + 1
    manager.save(step, args=ocp.args.StandardSave({"step": numpy.array(step)}))
    if manager.reached_preemption(step):
        manager.wait_until_finished()
        print("saved on demand", manager.latest_step() == step, flush=True)
        break
    pathlib.Path(f"up-{job}-{host}").touch()
    time.sleep(0.1)
"""

SUBMITIT = """
import os, pathlib, sys, time
import submitit

class Trainer:
    saved = False

    def __call__(self):
        while not self.saved:
            pathlib.Path(f"up-{os.environ['SLURM_JOB_ID']}-0").touch()
            time.sleep(0.1)
        return "resumed"

    def checkpoint(self):
        self.saved = True
        return submitit.helpers.DelayedSubmission(self)

executor = submitit.SlurmExecutor("submitit")
executor.update_parameters(time=60, additional_parameters={"layout": sys.argv[1]})
job = executor.submit(Trainer())
print(job.job_id, flush=True)
# Its own wait would ask sacct, and the lab has no accounting. Nor does the file show the end: the
# first run stores an error there if Slurm kills submitit's `scontrol requeue` before it returns.
sys.stdin.read()
print(submitit.core.utils.pickle_load(job.paths.result_pickle))
"""

# It saves on SIGUSR1, requeues its job, and trains on. SIGTERM then has it stop.
LIGHTNING = """
import os, pathlib, signal, subprocess, sys, time

job = os.environ["SLURM_JOB_ID"]
if os.path.exists(f"lightning-{job}"):
    sys.exit(print("resumed"))

def save_and_requeue(*_):
    pathlib.Path(f"lightning-{job}").touch()
    subprocess.call(["scontrol", "requeue", job])

signal.signal(signal.SIGUSR1, save_and_requeue)
signal.signal(signal.SIGTERM, lambda *_: sys.exit())
print("first run", flush=True)
while True:
    pathlib.Path(f"up-{job}-0").touch()
    time.sleep(0.1)
"""

ONE_OF_EACH = ["v5p=2x2x1", "l4"]


@pytest.fixture(scope="module")
def lab(start_module_lab):
    gpus = f"NodeSet=g Type=l4 Hosts=2 Zones={ZONE}\n"
    lab = start_module_lab(config(p="") + gpus, slurm_conf="SchedulerParameters=bf_interval=1")
    for name, text in {"orbax": ORBAX, "submitit": SUBMITIT, "lightning": LIGHTNING}.items():
        (lab.home / f"with_{name}.py").write_text(text)
    return lab


@pytest.mark.parametrize("options, hosts", [([TWO_HOSTS], 2), (["--layout=l4"], 1)])
def test_orbax_saves_on_demand(lab, python_with_jax, options, hosts):
    script = f"set -e; srun {python_with_jax} with_orbax.py; echo published"
    job = lab.sbatch(*options, script=script, env={"JAX_PLATFORMS": "cpu"})
    await_files(lab, f"up-{job}-*", hosts)
    preempt_last_host(lab, job)

    assert lab.wait_for_job(job)["Restarts"] == "1"
    log = lab.output(job)
    assert log.count("saved on demand True") == log.count("resumed True") == hosts
    assert log.count("published") == 1


@pytest.mark.parametrize("layout", ONE_OF_EACH)
def test_submitit_checkpoints_and_gives_its_result(lab, python_with_jax, layout):
    pipes = dict.fromkeys(["stdin", "stdout"], subprocess.PIPE)
    with lab.popen(python_with_jax, "with_submitit.py", layout, **pipes) as tool:
        job = int(tool.stdout.readline())
        await_files(lab, f"up-{job}-*", 1)
        preempt_last_host(lab, job)
        assert lab.wait_for_job(job)["Restarts"] == "1"
        tool.stdin.close()
        wait_until(lambda: tool.poll() is not None, "submitit's result")
        assert tool.stdout.read() == "('success', 'resumed')\n"


@pytest.mark.parametrize("layout", ONE_OF_EACH)
def test_a_handler_that_requeues_its_job_keeps_its_log(lab, layout):
    script = "srun /usr/bin/python3 with_lightning.py"
    job = lab.sbatch(f"--layout={layout}", "--signal=USR1@90", script=script)
    await_files(lab, f"up-{job}-*", 1)
    preempt_last_host(lab, job)

    assert lab.wait_for_job(job)["Restarts"] == "1"
    log = lab.output(job)
    assert log.startswith("first run\n") and "preempted" in log and log.endswith("resumed\n")
