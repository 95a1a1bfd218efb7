#!/usr/bin/env bash
# Checks the release binaries in the directory $1, their licences and the
# Debian package.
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

hardened() {
  expect '0 *static-pie linked*' file "$1"
  expect '0 *GNU_STACK* RW *' grep GNU_STACK <(readelf --program-headers --wide "$1")
}

# The stripped binary has no name for the stack protector, but on x86-64 each
# protected function reads its canary from this address. The C library has a
# few such reads even when foster has none.
protects_its_stack() {
  local reads
  reads=$(objdump --disassemble "$1" | grep -c '%fs:0x28')
  expect '0 ' test "$reads" -gt 500
}

names_its_licences() {
  local texts=('Abseil*Apache License' 'libcap*Andrew G. Morgan') text
  if [[ $(<"$1") == *$'\nGNU C Library\n'* ]]; then
    texts+=('GNU LESSER GENERAL PUBLIC LICENSE' 'GCC RUNTIME LIBRARY EXCEPTION')
  else
    texts+=('Rich Felker' 'libc++*LLVM Exceptions' 'Zig contributors')
  fi
  for text in "${texts[@]}"; do
    # shellcheck disable=SC2053 # $text is a pattern.
    [[ $(<"$1") == *$text* ]] && continue
    echo "FAILED: $1 lacks '$text'" >&2
    exit 1
  done
}

(cd "$dist" && sha256sum --check --quiet SHA256SUMS)
names_its_licences "$dist/NOTICES"
for binary in "$dist"/foster-*; do
  arch=${binary##*-}
  hardened "$binary"
  if [[ $arch == "$(uname -m)" ]]; then
    smoke "$binary"
    [[ $arch != x86_64 ]] || protects_its_stack "$binary"
  else
    smoke "qemu-$arch" "$binary"
  fi
done

dpkg-deb --extract "$dist"/foster_*_"$(dpkg --print-architecture)".deb package
smoke package/usr/bin/foster
cmp "$dist/NOTICES" package/usr/share/doc/foster/copyright
test -s package/usr/share/man/man1/foster.1
test -s package/usr/share/bash-completion/completions/foster
echo "the release binaries and the package work"
