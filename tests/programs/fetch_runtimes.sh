#!/usr/bin/env bash
# fetch_runtimes.sh DIRECTORY
# Installs yarn and a current Go and Python from conda-forge, with their programs
# in DIRECTORY/bin. Debian's Go and Python are too old to wait for a child through
# a pidfd. If the fetch fails, that is only reported: their tests then skip.
set -uo pipefail
directory=$(realpath -m "${1:?usage: fetch_runtimes.sh DIRECTORY}")

# The mark comes last, so a fetch that was cut short is tried again.
[[ -e $directory/fetched ]] && exit
if micromamba create -qy -p "$directory" --override-channels -c conda-forge go-nocgo=1.26 python=3.14 &&
  micromamba install -qy -p "$directory" --override-channels -c conda-forge --no-deps yarn=1.22; then
  touch "$directory/fetched"
else
  echo "fetch_runtimes.sh: could not fetch Go, Python and yarn; their tests will skip" >&2
fi
