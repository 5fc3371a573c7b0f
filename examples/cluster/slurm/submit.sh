#!/bin/sh
# Submits a sharded scan to Slurm, and a merge that follows it. The merge writes results.jsonl and summary.json here.
#
#   ./submit.sh s3://uploads s3://audit/uploads/march 200 --rate 20000
#
# RESULTS is a new folder for each run, on S3 or on a file system that all the nodes share. The flags go to every
# scan. sbatch passes on this shell's PATH and AWS_* variables.
set -eu
[ $# -ge 3 ] || { echo "usage: $0 SOURCE RESULTS SHARDS [SCAN FLAG...]" >&2; exit 2; }
source=$1 results=$2 shards=$3
shift 3
here=$(dirname "$0")

case $results in s3://*) ;; *) mkdir -p "$results" ;; esac
bulksniff split "$source" --shards "$shards" -o "$results/shards.json"

scan=$(sbatch --parsable --array="0-$((shards - 1))" "$here/scan.sbatch" "$results" "$@")
scan=${scan%%;*}

# afterany lets the merge run even if a shard has failed, and name it.
merge=$(sbatch --parsable --dependency="afterany:$scan" "$here/merge.sbatch" "$results")
echo "scan: job $scan, merge: job ${merge%%;*}"
