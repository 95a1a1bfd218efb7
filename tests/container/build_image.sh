#!/usr/bin/env bash
# Builds the Dockerfile of the repository's root with podman, and runs the result. It needs
# root, micromamba and the network. So that no image registry is needed, debootstrap makes
# the base, which gets this machine's micromamba and certificates.
# shellcheck source-path=SCRIPTDIR
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
if [[ $# == 0 ]]; then
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  unshare --pid --fork --kill-child --mount-proc "$0" "$scratch"
  exit
fi
cd "$1"
source "$root/tests/guest/debian.sh"

# podman keeps state here whatever it is told. The resolver's file may be a link into /run.
cp /etc/resolv.conf resolv.conf
mirror=$(debian_mirror)
resolver=$(realpath /etc/resolv.conf)
for directory in /run /var/lib /dev/shm; do mount -t tmpfs tmpfs "$directory"; done
[[ -e $resolver ]] || install -D resolv.conf "$resolver"
# podman may not raise a limit here, and zig opens all of musl's objects at once.
files=$(ulimit -Hn)
printf '[containers]\ndefault_ulimits = ["nofile=%s", "nproc=4096:4096"]\n' "$files:$files" >containers.conf
export CONTAINERS_CONF=$PWD/containers.conf

podman() {
  command podman --root "$PWD/store" --runroot /run/store --storage-driver overlay \
    --cgroup-manager cgroupfs --events-backend file --runtime runc "$@"
}

debootstrap --variant=minbase bookworm base "$mirror" >debootstrap.log
rm -r base/var/lib/apt/lists/* base/var/cache/apt/archives/*.deb
mkdir -p base/usr/local/share
cp -r /usr/local/share/ca-certificates base/usr/local/share/
tar -C base -c . | podman import --quiet - base
install -D "$(command -v micromamba)" micromamba/bin/micromamba
tar -C micromamba -c . | podman import --quiet - micromamba

podman build --ulimit "nofile=$files:$files" --network host --pull-never --format docker --tag foster \
  --build-arg BASE=base --build-arg MICROMAMBA=micromamba "$root"
podman run --rm --network none foster /foster --version

podman cp "$(podman create foster):/NOTICES" NOTICES
grep -q 'Rich Felker' NOTICES || {
  echo "FAILED: the binary is not the small one, with musl" >&2
  exit 1
}
podman build --quiet --network none --pull-never --tag flakes --build-arg BASE=base \
  "$root/docker/test-container"
podman run --rm --network none flakes -n 3 -- true
echo "the image has a binary of $(podman run --rm --network none --entrypoint stat flakes \
  -c %s /usr/local/bin/foster) bytes, and the test container works"
