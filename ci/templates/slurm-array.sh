#!/bin/sh
# Sweeps a program as a Slurm array, merges the shards, and exits with the verdict.
#
#     ./slurm-array.sh SHARDS ./my_program ARGUMENT...
#
# Run it on a login node, in a folder that the compute nodes share, with vramlab on the PATH.
# It submits itself twice: as the array, and as the job that merges.
#SBATCH --job-name=vramlab
#SBATCH --cpus-per-task=4
#SBATCH --time=01:00:00
set -eu

# CHANGE: for a real GPU, make these --gpus=1 and gpu. Add a partition or an account above.
shard_resources=--ntasks=1
backend=sim

case ${1:-} in
    --as-shard)
        folder=$2 count=$3 index=$SLURM_ARRAY_TASK_ID
        shift 3
        exec vramlab sweep --backend "$backend" --shard "$index/$count" \
            --json "$folder/shard-$index.json" -- "$@"
        ;;
    --as-merge) # fails if a trial failed, or a shard is missing or doubled
        folder=$2
        exec vramlab report "$folder"/shard-*.json --json "$folder/vramlab.json" \
            --junit "$folder/vramlab.xml" --html "$folder/vramlab.html" --markdown "$folder/vramlab.md"
        ;;
    "" | *[!0-9]*)
        echo "usage: $0 SHARDS COMMAND..." >&2
        exit 2
        ;;
esac

count=$1
shift
folder=$(mktemp -d vramlab-results.XXXXXX) # new, so that no earlier shard stands in for a lost one
array=$(sbatch --parsable --array="1-$count" "$shard_resources" --output="$folder/shard-%a.log" \
    "$0" --as-shard "$folder" "$count" "$@")
status=0
sbatch --wait --quiet --dependency="afterany:${array%%;*}" --cpus-per-task=1 \
    --output="$folder/merge.log" "$0" --as-merge "$folder" || status=$?
cat "$folder/merge.log" || true
echo "The reports and each shard's log are in $folder"
exit "$status"
