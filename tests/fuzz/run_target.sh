#!/usr/bin/env bash
# Fuzzes one target for `./dev fuzz`, and prints one line unless it finds something.
#
#   run_target.sh BUILD_DIRECTORY SECONDS NAME
set -euo pipefail
build=$1 seconds=$2 name=$3
seeds=$(dirname "$0")/corpus/$name
log=$build/$name.log

mkdir -p "$build/corpus/$name"
if FUZZ_TARGET=$name "$build/tests/fuzzer" -max_total_time="$seconds" -timeout=25 \
  -artifact_prefix="$build/$name-" "$build/corpus/$name" "$seeds" >"$log" 2>&1; then
  echo "$name: $(tail -n 1 "$log"), nothing found"
else
  tail -n 60 "$log"
  echo "$name: FAILED; see $log"
  exit 1
fi
