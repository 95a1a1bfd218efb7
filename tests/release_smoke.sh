#!/usr/bin/env bash
# Checks the release binaries in the directory $1, and the Debian package.
# The binary for the other architecture runs under qemu-user.
# shellcheck disable=SC2016 # The quoted scripts expand in the job.
set -euo pipefail
dist=$1
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

expect() {
  local want=$1 got status=0
  shift
  got=$("$@" 2>&1) || status=$?
  # shellcheck disable=SC2053 # $want is a pattern.
  [[ "$status $got" == $want ]] && return
  echo "FAILED: $* gave '$status $got', not '$want'" >&2
  exit 1
}

smoke() {
  expect '0 foster [0-9]*' "$@" --version
  expect '3 *main' "$@" -- sh -c 'echo "$FOSTER_JOB"; exit 3'
  expect '127 *not found*' "$@" -- no-such-command
  expect '124 *sent KILL*' "$@" --runtime-max 1s --stop-ladder WINCH:50ms -- sleep 600
  expect '0 *Worst-case stop time: 90s*' "$@" check -- true
}

(cd "$dist" && sha256sum --check --quiet SHA256SUMS)
for arch in x86_64 aarch64; do
  expect '0 *statically linked*' file "$dist/foster-$arch"
  if [[ $arch == "$(uname -m)" ]]; then
    smoke "$dist/foster-$arch"
  else
    smoke "qemu-$arch" "$dist/foster-$arch"
  fi
done

dpkg-deb --extract "$dist"/foster_*_"$(dpkg --print-architecture)".deb package
smoke package/usr/bin/foster
test -s package/usr/share/man/man1/foster.1
test -s package/usr/share/bash-completion/completions/foster
echo "the release binaries and the package work"
