#!/bin/bash
#SBATCH --layout=v5p=2x2x4,slices=2
#
# UNTRIED. Pathways comes only as Google's container images, which Google documents for Kubernetes
# alone. This follows what its launcher there starts, and has never been run.
#
#     SERVER_IMAGE=... PROXY_IMAGE=... SCRATCH=gs://... sbatch pathways.sh python3 train.py
#
# One process of the user's, which imports pathwaysutils, drives every slice through a proxy.
set -euo pipefail

head=$(hostname)
instance=tpuv5:2x2x4
slices=2
container=(docker run --rm --network=host)
common=("--resource_manager_address=$head:29001" "--gcs_scratch_location=${SCRATCH:?}")
trap 'jobs -p | xargs -r kill' EXIT

"${container[@]}" "${SERVER_IMAGE:?}" --node_type=resource_manager --server_port=29001 \
    --instance_count=$slices --instance_type=$instance "--gcs_scratch_location=$SCRATCH" &
"${container[@]}" "${PROXY_IMAGE:?}" --server_port=29000 "${common[@]}" &

# A bare name hands the task's own value on to the container.
passed=(MEGASCALE_{NUM_SLICES,SLICE_ID} TPU_{WORKER_ID,WORKER_HOSTNAMES,ACCELERATOR_TYPE,TOPOLOGY})
srun "${container[@]}" --privileged "${passed[@]/#/--env=}" \
    "--env=MEGASCALE_COORDINATOR_ADDRESS=$head" "$SERVER_IMAGE" --server_port=29005 "${common[@]}" &

JAX_PLATFORMS=proxy JAX_BACKEND_TARGET=grpc://$head:29000 "$@"
