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

# Redis listens on a private address. The node's own name often resolves to 127.0.1.1.
own_addresses() { getent ahostsv4 "$(hostname)" | cut -d' ' -f1; hostname -I | tr ' ' '\n'; }
private='^(10\.|192\.168\.|172\.(1[6-9]|2[0-9]|3[01])\.)'
address=${REDIS_ADDRESS:-$(own_addresses | grep -E -m1 "$private" || true)}
: "${address:?this node has no private address; set REDIS_ADDRESS to one that the others reach}"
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

# Some Slurm releases do not pass the job's --cpus-per-task on.
srun --overlap --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" graphshot worker --root "$root" >&2 &
graphshot extract --root "$root" "$@"
