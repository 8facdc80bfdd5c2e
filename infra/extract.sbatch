#!/usr/bin/env bash
#SBATCH --job-name=graphshot
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=32
#SBATCH --time=04:00:00
#
# sbatch infra/extract.sbatch ROOT [more flags of `graphshot extract`]
# ROOT and GRAPHSHOT_STORE must be visible on every node. Submit it again to resume.
set -euo pipefail
root=$(realpath "${1:?usage: sbatch extract.sbatch ROOT [flags]}")
shift
: "${GRAPHSHOT_STORE:?set it to a shared folder or an s3:// address}"

address=${REDIS_ADDRESS:-$(hostname)}  # It must be on the cluster's private network.
port=${REDIS_PORT:-$((20000 + SLURM_JOB_ID % 10000))}
REDISCLI_AUTH=$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n')
export REDISCLI_AUTH GRAPHSHOT_BROKER="redis://:$REDISCLI_AUTH@$address:$port/0"
trap 'kill $(jobs -p) 2>/dev/null || true; wait' EXIT

# The password goes through stdin and the environment, where other users cannot list it.
redis-server - --bind "$address" --port "$port" --save "" --maxmemory-policy noeviction \
  <<<"requirepass $REDISCLI_AUTH" >&2 &
for _ in {1..50}; do
  redis-cli -h "$address" -p "$port" ping >/dev/null 2>&1 && break
  sleep 0.2
done

srun --overlap graphshot worker --root "$root" >&2 &
graphshot extract --root "$root" "$@"
