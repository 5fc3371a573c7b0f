#!/bin/sh
#SBATCH --job-name=bulksniff-scan
#SBATCH --output=bulksniff-scan-%A_%a.log
#SBATCH --open-mode=append
#SBATCH --cpus-per-task=1
#SBATCH --requeue
#
# One shard, chosen by SLURM_ARRAY_TASK_ID. To run some again: sbatch --array=3,7 scan.sbatch RESULTS [SCAN FLAG...]
results=$1
shift
bulksniff scan --shards "$results/shards.json" -o "$results" "$@"
status=$?

# Slurm requeues a task that was preempted or lost its node, but not one that asks for a retry by exiting 3.
if [ "$status" -eq 3 ] && [ "${SLURM_RESTART_COUNT:-0}" -lt 3 ]; then
	scontrol requeue "${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID"
fi
exit "$status"
