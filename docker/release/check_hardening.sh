#!/usr/bin/env bash
# check_hardening.sh BINARY: fails unless it is fit for a release.
set -euo pipefail
binary=$1
facts=$(LC_ALL=C readelf --wide --file-header --program-headers --dynamic --notes "$binary")

has() { grep -qE "$1" <<<"$facts"; }

fail() {
  echo "release: $binary $*" >&2
  exit 1
}

has 'Type: +DYN' || fail "is not position-independent"
! has 'INTERP|NEEDED' || fail "is not static"
has 'GNU_STACK.* RW  ' || fail "has an executable stack"
! has 'LOAD.* RWE |TEXTREL' || fail "has code that is writable"
has 'Build ID: ' || fail "has no build id"
has '\.note\.package' || fail "has no package note"

# The stripped binary has no name for the stack protector, but on x86-64 each
# protected function reads its canary from this address. The C library has a
# few such reads even when foster has none. hardening.h covers Arm.
if has 'Machine: .*X86-64' && [[ $(uname -m) == x86_64 ]]; then
  reads=$(objdump --disassemble "$binary" | grep -c '%fs:0x28' || true)
  ((reads > 500)) || fail "has no stack protector"
fi
