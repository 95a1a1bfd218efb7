#!/usr/bin/env bash
# Writes start_path.txt: the functions that run when foster starts a command,
# forwards a signal, reaps an orphan and stops, in the order of their first call.
# The linker puts them side by side, so that the kernel maps fewer pages.
# Run it through `./dev start-path`.
#
#   trace_start_path.sh FOSTER_WITH_SYMBOLS
# shellcheck disable=SC2016 # The quoted script expands in the job.
set -euo pipefail
foster=$1
list=$(dirname "$0")/start_path.txt
log=$(mktemp)
trap 'rm -f "$log"' EXIT

# qemu names the function of each piece of code when it first translates it. It
# cannot make a subreaper, so foster runs as PID 1.
trace() {
  unshare --map-root-user --pid --fork --mount-proc env -i PATH=/usr/bin:/bin \
    "qemu-$(uname -m)" -d in_asm "$foster" -- "$@" </dev/null 2>&1 | cat >>"$log"
}

trace sleep 0.3
trace /bin/true
trace sh -c '(sleep 0.1 &); sleep 0.3; trap "" USR1; kill -USR1 1; sleep 0.2
  trap "exit 0" TERM; sleep 60 & kill -TERM 1; wait'

{
  echo '# Made by `./dev start-path`. A name that is out of date only costs memory.'
  awk '$1 == "IN:" && NF == 2 && !seen[$2]++ { print $2 }' "$log"
} >"$list"
echo "$list names $(grep -vc '^#' "$list") functions"
