#!/usr/bin/env bash
# Trains on a Slurm cluster. JAX wants one task for each GPU. Before the time limit it saves and queues itself again.
#
#   sbatch --nodes=2 --ntasks-per-node=4 --gpus-per-node=4 --time=24:00:00 launch/slurm.sh \
#       --config c2p:paper --config.data.root=RESIDE/ITS --config.train.batch_size=8 --workdir runs/its
#
#SBATCH --job-name=jaxdehaze
#SBATCH --cpus-per-task=8
#SBATCH --signal=TERM@600
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail
: "${SLURM_JOB_ID:?submit this script with sbatch}"

status=0
srun --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" jaxdehaze train --coordinator auto "$@" || status=$?
if ((status == 130)); then # saved on request
    exec scontrol requeue "$SLURM_JOB_ID"
fi
exit "$status"
