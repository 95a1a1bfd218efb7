#!/usr/bin/env bash
# Starts Docker Engine with its files in the current directory and foster as its
# --init. It makes the images `foster` and `base`, says "up", and stays.
set -euo pipefail

mkdir dist
cp bin/foster dist/foster-x86_64
cp "$SOURCE/LICENSE" dist/NOTICES
cp bin/foster docker-init
echo '{"runtimes": {"runsc": {"path": "runsc", "runtimeArgs": ["--network=none"]}}}' >daemon.json
dockerd --config-file daemon.json --host "$DOCKER_HOST" --data-root "$PWD/data" \
  --bridge none --iptables=false --ip-masq=false --ip-forward=false \
  --init-path "$PWD/docker-init" >engine.log 2>&1 &

"$SOURCE/tests/container/make_root.sh" base "$(command -v nginx)"
until docker version >/dev/null 2>&1; do
  kill -0 $!
  sleep 0.1
done
tar -C base -c . | docker import --change 'ENV PATH=/usr/local/bin:/bin' - base
docker build --quiet --file "$SOURCE/docker/Dockerfile" --tag foster dist
echo up
wait
