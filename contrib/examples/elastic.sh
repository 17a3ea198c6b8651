#!/bin/sh
#SBATCH --layout=v5p=2x2x1,slices=2-4,stall=20:00
#
# A job that trains on as many slices as it can get. It restarts on the rest when one is lost, and
# again when it can have more. Its program only has to resume from a checkpoint.
#
#     sbatch elastic.sh python3 elastic_train.py --steps 100000
set -e

srun "$@" --checkpoints "checkpoints-$SLURM_JOB_ID"
sslice 'done'
