"""Adds up one number from each task, with JAX. It needs no set-up on one slice or on several:

srun --layout=v5p=2x2x4 python3 jax_sum.py
srun --layout=v5p=2x2x4,slices=2 python3 jax_sum.py
"""

import jax  # type: ignore
from jax.experimental import multihost_utils  # type: ignore

jax.distributed.initialize()
total = multihost_utils.process_allgather(jax.numpy.array(jax.process_index() + 1)).sum()
if jax.process_index() == 0:
    print(f"{jax.process_count()} processes, {jax.device_count()} devices, sum {total}")
