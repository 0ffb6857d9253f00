#!/bin/sh
# Runs th3gen as a Slurm job array, waits for it, and merges the shards into one verdict:
#
#   slurm.sh SHARDS make|multitest|mutate [WORD...]
#
# th3gen must be on the PATH, and the current folder shared with the nodes. Add your site's
# partition, account and time limit here:
#SBATCH --job-name=th3gen
#SBATCH --cpus-per-task=1
set -eu

if [ "${1-}" = --task ]; then
    folder=$2 shards=$3 command=$4
    shift 4
    exec th3gen "$command" --shard "$SLURM_ARRAY_TASK_ID/$shards" --jobs "${SLURM_CPUS_PER_TASK:-1}" \
        --json "$folder/shard-$SLURM_ARRAY_TASK_ID.json" "$@"
fi

if [ $# -lt 2 ]; then
    echo "usage: $0 SHARDS make|multitest|mutate [WORD...]" >&2
    exit 2
fi
# A new folder, so that no result of an earlier run can stand in for a shard that dies.
folder=$(mktemp -d th3-slurm-XXXXXX)
echo "Logs and results go to $folder" >&2
# A task that fails or is lost shows in the report.
sbatch --wait --array="1-$1" --output="$folder/shard-%a.log" "$0" --task "$folder" "$@" >&2 || true
exec th3gen report "$folder"/shard-*.json --json "$folder/all.json" --junit "$folder/all.xml"
