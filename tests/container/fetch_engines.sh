#!/usr/bin/env bash
# fetch_engines.sh DIRECTORY
# Unpacks Docker Engine and a kubelet there. They are not installed, since their
# packages would start daemons and replace the host's own Docker. What cannot be
# fetched is only reported: its tests then skip.
set -uo pipefail
mkdir -p "$1" && cd "$1" || exit

fetch_docker() {
  local packages=(docker.io containerd) archive
  # From Debian 13 on, the client is a package of its own.
  [[ -z $(apt-cache madison docker-cli) ]] || packages+=(docker-cli)
  apt-get download -qq "${packages[@]}" || return
  for archive in *.deb; do
    dpkg -x "$archive" . && rm "$archive" || return
  done
}

fetch_kubelet() {
  micromamba create -qy -p "$PWD/env" --override-channels -c conda-forge kubernetes-node=1.34 &&
    cp env/bin/kubelet . && rm -r env
}

# The folder gets its name only when it is whole, so a fetch that was cut short
# is tried again.
for engine in docker kubelet; do
  [[ -d $engine ]] && continue
  rm -rf "$engine.part"
  mkdir "$engine.part"
  if (cd "$engine.part" && "fetch_$engine"); then
    mv "$engine.part" "$engine"
  else
    echo "fetch_engines.sh: could not fetch $engine; its tests will skip" >&2
  fi
done
