"""Fits a linear model with JAX, and resumes from Orbax's checkpoints on any number of slices.

A step's batch depends only on the step's number, and is spread over the devices of the run. So the
result is the same however often the job has shrunk or grown. elastic.sh is its batch script.
"""

import argparse
from pathlib import Path
from typing import Any

import jax  # type: ignore
import orbax.checkpoint as ocp  # type: ignore
from jax import numpy as jnp
from jax.sharding import Mesh, NamedSharding, PartitionSpec  # type: ignore

BATCH = 64
FEATURES = 16
LEARNING_RATE = 0.01


def train_step(state: dict[str, Any], step: int, rows: NamedSharding) -> dict[str, Any]:
    data = jax.random.normal(jax.random.key(step), (BATCH, FEATURES + 1))
    # Rows of zeros make the batch divide among the devices, and add nothing to the loss.
    data = jnp.pad(data, ((0, -BATCH % jax.device_count()), (0, 0)))
    data = jax.lax.with_sharding_constraint(data, rows)
    inputs, noise = data[:, 1:], data[:, 0]
    targets = inputs.sum(axis=1) + noise

    def loss_of(weights: Any) -> Any:
        return jnp.square(inputs @ weights - targets).sum() / BATCH

    loss, gradient = jax.value_and_grad(loss_of)(state["weights"])
    return {
        "weights": state["weights"] - LEARNING_RATE * gradient,
        "total_loss": state["total_loss"] + loss,
    }


def say(text: str) -> None:
    if jax.process_index() == 0:
        print(text, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--steps", type=int, required=True)
    parser.add_argument("--checkpoints", type=Path, required=True, help="a shared folder")
    parser.add_argument("--save-every", type=int, default=1000, metavar="STEPS")
    options = parser.parse_args()

    jax.distributed.initialize()
    mesh = Mesh(jax.devices(), ("batch",))
    everywhere = NamedSharding(mesh, PartitionSpec())
    rows = NamedSharding(mesh, PartitionSpec("batch"))
    advance = jax.jit(train_step, static_argnames="rows", out_shardings=everywhere)
    state = jax.jit(
        lambda: {"weights": jnp.zeros(FEATURES), "total_loss": jnp.zeros(())},
        out_shardings=everywhere,
    )()

    saving = ocp.CheckpointManagerOptions(
        save_interval_steps=options.save_every, max_to_keep=2, cleanup_tmp_directories=True
    )
    with ocp.CheckpointManager(options.checkpoints.resolve(), options=saving) as checkpoints:
        if last := checkpoints.latest_step() or 0:
            # The new state tells Orbax how to lay the old one out on this run's devices.
            state = checkpoints.restore(last, args=ocp.args.StandardRestore(state))
        say(f"from step {last} on {jax.process_count()} hosts")
        for step in range(last + 1, options.steps + 1):
            state = jax.block_until_ready(advance(state, step, rows=rows))
            # After a SIGTERM, Orbax saves on all hosts at one step.
            if checkpoints.save(step, args=ocp.args.StandardSave(state)):
                say(f"saving step {step}")
            if checkpoints.reached_preemption(step):
                return
    say(f"total loss {state['total_loss']:.3f}, mean weight {state['weights'].mean():.6f}")


if __name__ == "__main__":
    main()
