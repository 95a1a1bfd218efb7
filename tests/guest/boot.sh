#!/usr/bin/env bash
# Boots a Debian kernel under qemu with no network, plays the scenes and hangs of inside/
# there, and writes what happened to CACHE/MACHINE.txt, for guest_test to judge.
#
#   boot.sh CACHE x86_64|aarch64 FOSTER [REGEX]
#
# FOSTER is this machine's binary, unless FOSTER_TEST_BINARY is set. The other
# architecture's lies beside it, as in dist/. REGEX picks scenes and hangs by name.
# shellcheck source-path=SCRIPTDIR
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
cache=$(realpath -m "$1") machine=$2 foster=${FOSTER_TEST_BINARY:-$3} only=${4:-.}
transcript=$cache/$machine.txt
source "$here/debian.sh"

case $machine in
x86_64) arch=amd64 suite=bullseye console=ttyS0 board=(-M pc -cpu qemu64) ;;
aarch64) arch=arm64 suite=trixie console=ttyAMA0 board=(-M virt -cpu cortex-a72) ;;
esac

skip() {
  echo "$*"
  exit 77
}

unpack_programs() {
  local archive
  private_apt "$1" bookworm apt-get install --download-only --yes --no-install-recommends \
    bash bsdutils busybox-static coreutils dash grep libpython3.11-stdlib python3-minimal util-linux
  for archive in "$cache/apt-$1-bookworm"/archives/*.deb; do dpkg -x "$archive" .; done
  rm -rf usr/share/{doc,info,locale,man} usr/lib/*/gconv
}

# Compiling Python's library in the guest would take minutes. This machine's own Python
# may be another version, so the guests' version does it.
compile_python() {
  local host tools libraries loader
  host=$(dpkg --print-architecture)
  tools=$cache/programs-$host
  once "programs-$host" unpack_programs "$host"
  libraries=("$tools"/{,usr/}lib/*-linux-gnu)
  loader=("${libraries[0]}"/ld-linux-*)
  "${loader[0]}" --library-path "${libraries[0]}:${libraries[1]}" "$tools/usr/bin/python3.11" \
    -IBm compileall -q --invalidation-mode unchecked-hash "$1"
}

pack_root() {
  once "programs-$arch" unpack_programs "$arch"
  cp -a "$cache/programs-$arch" root
  mkdir -p root/{dev,proc,sys,tmp}
  compile_python root/usr/lib/python3.11
  printf 'root:x:0:0::/:/bin/sh\napp:x:1000:1000::/tmp:/bin/sh\n' >root/etc/passwd
  printf 'root:x:0:\napp:x:1000:\n' >root/etc/group
  pack root >root.cpio
  rm -r root
}

# compile SOURCE PROGRAM. The release's tools are there whenever the other binary is, and
# with the release's flags zig need not build musl again.
compile() {
  if [[ $machine == "$(uname -m)" ]]; then
    cc -static -o "$2" "$1"
  else
    "$(command -v zig || echo "$here/../../build/release/zig/bin/zig")" \
      cc -target "$machine-linux-musl" -Os -s -fPIE -pie -static -o "$2" "$1"
  fi
}

fill() {
  local file
  mkdir -p "$1/usr/local/bin"
  cp "$foster" "$1/usr/local/bin/foster"
  cp -r "$here/inside" "$1/guest"
  cp -r "$here/../fixtures/hangs" "$kernel/unix_diag.ko" "$1/guest/"
  echo "$only" >"$1/guest/only"
  ln -s guest/init.sh "$1/init"
  # foster can read a 32-bit program only through wchan, which Linux 5.10 lacks.
  rm "$1"/guest/hangs/*-32-bit.c
  for file in "$1"/guest/hangs/*.c; do compile "$file" "${file%.c}"; done
  chmod -R a+rX "$1"
}

rm -f "$transcript"
[[ $machine == "$(uname -m)" ]] || foster=$(dirname "$foster")/foster-$machine
[[ -x $foster ]] || skip "there is no $foster; ./dev release builds one in dist/"
command -v "qemu-system-$machine" >/dev/null || skip "qemu-system-$machine is not installed"

kernel=$cache/kernel-$arch-$suite
once "${kernel##*/}" unpack_kernel "$arch" "$suite" "cloud-$arch" unix_diag
once "root-$arch" pack_root
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
fill "$scratch/top"
{ cat "$cache/root-$arch/root.cpio" && pack "$scratch/top"; } >"$scratch/initrd"

# With -icount the guest's clock counts instructions, one for each nanosecond, and skips idle
# time. So the host's load moves no deadline, and qemu can give way to the other tests.
nice "qemu-system-$machine" "${board[@]}" -accel tcg -icount shift=0,sleep=off -smp 1 -m 1536 \
  -nodefaults -nic none -display none -serial stdio -no-reboot \
  -kernel "$kernel/vmlinuz" -initrd "$scratch/initrd" \
  -append "console=$console loglevel=1 panic=-1 mitigations=off norandmaps cryptomgr.notests" \
  </dev/null | stdbuf -oL tr -d '\r' >"$transcript"
grep -qx 'guest: done' "$transcript" || {
  tail "$transcript"
  exit 1
}
