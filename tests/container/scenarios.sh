#!/usr/bin/env bash
# The podman side of podman_test.cc: builds the images, then runs the function
# named by $1. It runs in a throwaway directory and PID namespace.
# shellcheck disable=SC2016 # Most quoted scripts here expand in a container.
set -euo pipefail

cd "$(mktemp -d "$PWD/scenario-XXXXXX")"
chmod 755 .
store=$PWD/store

# podman keeps state here whatever it is told.
for directory in /run /var/lib /dev/shm; do mount -t tmpfs tmpfs "$directory"; done
printf '[containers]\ndefault_ulimits = ["nofile=1024:1024", "nproc=4096:4096"]\n' >containers.conf
export CONTAINERS_CONF=$PWD/containers.conf

podman() {
  command podman --root "$store" --runroot /run/store --storage-driver vfs \
    --cgroup-manager cgroupfs --events-backend file --runtime runc "$@"
}

build() {
  local tag=$1
  shift
  podman build --quiet --network none --pull-never --format docker --tag "$tag" "$@" >/dev/null
}

# build_base [PROGRAM...]
build_base() {
  "$SOURCE/tests/container/make_root.sh" base "$@"
  tar -C base -c . | podman import --quiet --change 'ENV PATH=/usr/local/bin:/bin' - base >/dev/null
}

build_foster() {
  mkdir dist
  cp "$(command -v foster)" dist/foster-x86_64
  cp "$SOURCE/LICENSE" dist/NOTICES
  build foster -f "$SOURCE/docker/Dockerfile" dist
}

build_nginx() {
  build_base "$(command -v nginx)"
  build web --build-arg BASE=base "$SOURCE/docker/nginx"
}

await() { until "$@" >/dev/null 2>&1; do sleep 0.05; done; }

logged() { podman logs "$1" 2>&1 | grep "$2"; }

# download [PODMAN RUN OPTIONS...]
download() {
  build_nginx
  mkdir srv
  head -c 3000000 /dev/urandom >srv/big
  podman run -d --name web --network none --read-only --cap-drop ALL "$@" \
    -v "$PWD/srv:/srv:ro" web >/dev/null
  await logged web 'start worker process'
  podman exec web sh -c 'grep -E "Uid|CapBnd" /proc/1/status; touch /x 2>&1 || true'
  # The client shares only the container's loopback, so the stop cannot reach it.
  nsenter --net --target "$(podman inspect -f '{{.State.Pid}}' web)" \
    busybox wget -q -O got http://127.0.0.1:8080/big &
  await test -s got
  cmp -s got srv/big || echo "stopped in flight"
  podman stop --time 60 web >/dev/null
  wait $!
  cmp got srv/big && echo "download complete"
  echo "exit $(podman wait web)"
  podman logs web 2>&1
}

deaf() {
  build_nginx
  mkdir -m 777 shared
  podman run -d --name deaf --network none --stop-signal TERM -e FOSTER_TIMEOUT_STOP=500ms \
    -v "$PWD/shared:/srv" web sh -c 'trap "" TERM; echo up; sleep 600' >/dev/null
  await logged deaf up
  podman exec -d deaf sh -c \
    'trap "echo got TERM >/srv/said; exit" TERM; touch /srv/in; sleep 600 & wait' >/dev/null
  await test -e shared/in
  podman stop --time 3600 deaf >/dev/null
  echo "exit $(podman wait deaf)"
  podman logs deaf 2>&1
  echo "exec'd process $(cat shared/said)"
}

# The shell grows until the container's own limit ends it, but only after foster's
# first reading of the counter, which nothing announces.
greedy() {
  build_base
  podman run --rm --network none --memory 32m --memory-swap 32m \
    -v "$PWD/dist/foster-x86_64:/foster:ro" base \
    /foster -- sh -c 'sleep 0.1; x=x; for i in $(busybox seq 28); do x=$x$x; done' 2>&1 ||
    echo "exit $?"
}

interactive() {
  build_nginx
  podman run --rm -it --network none web \
    sh -c 'trap "echo continued; exec sleep 600" CONT; echo waiting for keys; while :; do read -r _; done'
}

images() {
  build_base
  echo "scratch: $(podman run --rm --network none foster /foster --version)"
  podman run --rm --network none --init --init-path "$PWD/dist/foster-x86_64" base \
    sh -c 'printf "init: $FOSTER_JOB under $PPID"; exit 3' || echo ", exit $?"
  build tests --build-arg BASE=base "$SOURCE/docker/test-container"
  podman run --rm --network none tests -n 3 -- sh -c '[ "$FOSTER_RUN" != 2 ]' || true
}

pod() {
  local runner=foster-sidecar-runner app=foster-sidecar-app orphan
  build_base
  mkdir tools
  printf 'FROM base\nCOPY --from=foster /foster /usr/local/bin/foster\n%s\n' \
    'ENTRYPOINT ["foster", "--"]' >tools/Dockerfile
  build my-tools --tag my-app tools
  # A kubelet makes an emptyDir writable for all; podman does not.
  podman volume create control >/dev/null
  chmod 777 "$(podman volume inspect -f '{{.Mountpoint}}' control)"
  podman play kube --quiet --network none "$SOURCE/docker/kubernetes/sidecar.yaml" >/dev/null
  await logged "$app" 'hello: exited'
  podman logs "$runner"
  echo "probe: $(podman exec "$runner" foster ctl ready)"

  podman exec "$app" foster ctl spawn tree -- sh -c \
    '(setsid sleep 600 & echo $! >/run/control/orphan); touch /run/control/adopted; exec sleep 600'
  await podman exec "$app" cat /run/control/adopted
  orphan=$(podman exec "$app" cat /run/control/orphan)
  podman exec "$app" sh -c 'parent() { grep PPid /proc/$1/status | grep -o "[0-9]*"; }
    keeper=$(parent $1); foster=$(parent $keeper)
    echo "runner: user $(grep Uid /proc/$foster/status | grep -o "[0-9]*$"), pid $foster"
    echo "orphan adopted by $(cat /proc/$keeper/comm)"
    kill $1; while [ -e /proc/$1 ]; do :; done; echo "orphan reaped"' - "$orphan"

  podman exec "$app" foster ctl stop
  echo "runner exit $(podman wait "$runner")"
  # TERM would have ended the app's shell and its sleep.
  [[ $(podman top "$app" args) == *'sleep 86400'* ]] && echo "app untouched"
}

build_foster
"$@"
