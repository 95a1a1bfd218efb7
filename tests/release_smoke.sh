#!/usr/bin/env bash
# Checks the release binaries in the directory $1, their licences, their SBOM and
# the Debian package.
# The binary for the other architecture runs under qemu-user.
# shellcheck disable=SC2016 # The quoted scripts expand in the job.
set -euo pipefail
dist=$1
release=$(cd "$(dirname "$0")/../docker/release" && pwd)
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

# The scanner and --version -v must agree on what is in the binary.
tells_what_is_in_it() {
  local binary=$1 told
  told=$("$binary" --version -v | sort)
  [[ $(<"$dist/NOTICES") == *$'\nGNU C Library\n'* ]] ||
    expect '0 abseil 2*foster [0-9]*libc++ [0-9]*.*libcap *2.*musl 1.*' env LC_ALL=C sort <<<"$told"
  if ! command -v syft >/dev/null; then
    echo "syft is not installed, so no scanner has read the binary" >&2
    [[ ${CI:-} != true ]]
    return
  fi
  mkdir image
  cp "$binary" "$dist/foster.cdx.json" image
  expect "0 $("$binary" --version)" scan "file:$binary"
  expect "0 $told" scan dir:image --select-catalogers +sbom-cataloger
}

scan() {
  SYFT_CHECK_FOR_APP_UPDATE=false syft --quiet --output syft-table "$@" | awk 'NR > 1 { print $1, $2 }' | sort -u
}

# The release must stop at a compiler that drops the stack protector.
refuses_a_soft_build() {
  echo 'int main() {}' >soft.c
  expect '1 *dropped -fstack-protector*' cc -fno-stack-protector -include "$release/hardening.h" -c soft.c
  cc -static-pie -z execstack soft.c -o soft
  expect '1 *executable stack' "$release/check_hardening.sh" soft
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
refuses_a_soft_build
for binary in "$dist"/foster-*; do
  arch=${binary##*-}
  "$release/check_hardening.sh" "$binary"
  if [[ $arch == "$(uname -m)" ]]; then
    smoke "$binary"
    tells_what_is_in_it "$binary"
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
