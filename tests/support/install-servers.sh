#!/usr/bin/env bash
# Installs what the tests run: Redis, an S3 server (SeaweedFS), Chromium, Compose and kubectl,
# with libarchive and openssl. Tests skip without the optional ones, except in CI.
set -euo pipefail
cd "$(dirname "$0")/../.."
for folder in "$PWD"/.cache/*/bin; do PATH="$PATH:$folder"; done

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
have docker-compose || from_conda_forge docker-compose || echo "No Compose: its test will skip." >&2
have kubectl || from_conda_forge kubernetes-client || echo "No kubectl: its test will skip." >&2
have openssl || from_debian openssl || echo "No openssl: the TLS test will fail." >&2
python3 -c 'import ctypes.util as c; exit(not c.find_library("archive"))' ||
  from_debian libarchive13 || echo "No libarchive: the tests of RAR archives will fail." >&2
