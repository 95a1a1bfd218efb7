#!/usr/bin/env bash
# make_root.sh DIRECTORY [PROGRAM...]
# Stands in for the images of a registry: busybox, and this machine's shell and
# PROGRAMs with their libraries.
set -euo pipefail
root=$1
shift
mkdir -p "$root"/{bin,etc,tmp,srv}
chmod 1777 "$root/tmp"
cp "$(command -v busybox)" "$root/bin/"
for applet in cat echo grep id kill setsid sleep touch wget; do
  ln -s busybox "$root/bin/$applet"
done
for program in /bin/sh "$@"; do
  cp -L "$program" "$root/bin/"
  ldd "$program" | grep -o '/[^ ]*' | xargs cp -L --parents -t "$root"
done
echo 'nobody:x:65534:65534::/:/bin/sh' >"$root/etc/passwd"
