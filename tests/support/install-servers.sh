#!/usr/bin/env bash
# Installs the programs that the tests run: Redis, an S3 server (SeaweedFS) and Chromium.
# Only Redis is essential. Tests of the other two skip without them, except in CI.
set -euo pipefail
cd "$(dirname "$0")/../.."
export PATH="$PATH:$PWD/.cache/redis-server/bin:$PWD/.cache/seaweedfs/bin"

have() { command -v "$1" >/dev/null; }

from_debian() {
  have apt-get && [ "$(id -u)" = 0 ] && apt-get update -qq &&
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$1" >/dev/null
}

from_conda_forge() {
  for tool in micromamba mamba conda; do
    if have "$tool"; then
      "$tool" create --yes --quiet --prefix "$PWD/.cache/$1" --override-channels -c conda-forge "$1"
      return
    fi
  done
  return 1
}

have redis-server || from_conda_forge redis-server || from_debian redis-server || {
  echo "The tests need redis-server. Install it with your package manager, then rerun." >&2
  exit 1
}
have weed || from_conda_forge seaweedfs || echo "No SeaweedFS (weed): the S3 tests will skip." >&2
have chromium || from_debian chromium || echo "No chromium: the report's browser tests will skip." >&2
