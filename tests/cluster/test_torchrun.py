"""PyTorch's own launcher, on two hosts, with nothing but what tasks are told."""

from scheduling import QUICK, cluster

PROGRAM = """
import torch, torch.distributed as dist
dist.init_process_group("gloo")
total = torch.tensor([dist.get_rank() + 1])
dist.all_reduce(total)
print(f"rank {dist.get_rank()} has {total.item()}\\n", end="")
dist.destroy_process_group()
"""
TORCHRUN = (
    "--nnodes=$SLURM_NNODES --node-rank=$SLICES_NODE_RANK "
    "--master-addr=$MASTER_ADDR --master-port=$MASTER_PORT"
)


def test_two_hosts_add_up_their_ranks(start_lab, conda_env):
    torchrun = conda_env("torch", "pytorch=*=cpu_generic*", "numpy") / "bin/torchrun"
    lab = start_lab(cluster("g Type=h200 Hosts=2"), slurm_conf=QUICK)
    (lab.home / "add.py").write_text(PROGRAM)
    job = lab.sbatch("--layout=h200x8", "-N2", script=f"srun sh -c '{torchrun} {TORCHRUN} add.py'")
    lab.wait_for_job(job)
    assert "rank 0 has 3" in lab.output(job) and "rank 1 has 3" in lab.output(job)
