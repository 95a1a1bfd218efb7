#!/usr/bin/env bash
# Builds the last commit twice, in two directories, and compares all of dist/.
# The second clone is made as on Windows, and with another umask.
#
#   rebuild.sh [ARCH...]
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

git clone --quiet "$root" one
one/dev release "$@"
umask 077
git clone --quiet --config core.autocrlf=true "$root" another/one
ZIG_GLOBAL_CACHE_DIR=$scratch/zig another/one/dev release "$@"
diff one/dist/SHA256SUMS another/one/dist/SHA256SUMS
echo "both builds have the same bytes"
