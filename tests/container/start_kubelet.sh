#!/usr/bin/env bash
# Starts containerd and a kubelet with no API server and no pod network, with
# their files in the current directory. A file in pods/ is a pod. It makes the
# images that the manifests name, says "up", and stays.
set -euo pipefail

await() {
  until "$@" >/dev/null 2>&1; do
    kill -0 $!
    sleep 0.1
  done
}

ctr() { command ctr --address containerd.sock --namespace k8s.io "$@"; }

start_containerd() {
  cat >containerd.toml <<END
version = 2
root = "$PWD/containerd"
grpc.address = "$PWD/containerd.sock"
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "pause:local"
# No pod starts otherwise where root lacks CAP_SYS_RESOURCE.
restrict_oom_score_adj = true
END
  containerd --config containerd.toml >containerd.log 2>&1 &
  await test -S containerd.sock
  # A deleted pod has no status, but these tell how its containers ended.
  ctr events >containerd.events &
}

# import_image TAG ROOT ENTRYPOINT: one layer, in the format of `docker save`.
import_image() {
  tar -C "$2" -cf layer.tar .
  cat >config.json <<END
{"architecture": "$(dpkg --print-architecture)", "os": "linux",
 "config": {"Env": ["PATH=/bin"], "Entrypoint": $3},
 "rootfs": {"type": "layers", "diff_ids": ["sha256:$(sha256sum layer.tar | cut -c-64)"]}}
END
  echo '[{"Config": "config.json", "RepoTags": ["'"$1"'"], "Layers": ["layer.tar"]}]' >manifest.json
  tar -c manifest.json config.json layer.tar | ctr images import -
}

import_images() {
  local entrypoint
  entrypoint=$(sed -n 's/^ENTRYPOINT //p' "$SOURCE/README.md" | sed -n 1p)
  "$SOURCE/tests/container/make_root.sh" base
  import_image my-unchanged-app:latest base null
  install -D bin/foster alone/foster
  import_image foster:latest alone '["/foster", "--"]'
  cp bin/foster base/bin/
  install -D bin/foster bare/bin/foster
  import_image pause:local bare '["foster", "--pause"]'
  import_image my-bare-app:latest bare "$entrypoint"
  import_image my-app:latest base "$entrypoint"
  import_image my-tools:latest base "$entrypoint"
}

start_kubelet() {
  mkdir pods
  cat >kubelet.yaml <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix://$PWD/containerd.sock
staticPodPath: $PWD/pods
fileCheckFrequency: 1s
podLogsDir: $PWD/logs
volumePluginDir: $PWD/volume-plugins
# /pods on this port stands in for the API server, which the next three need.
address: 127.0.0.1
readOnlyPort: 10255
enableServer: false
authentication: {webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
oomScoreAdj: 0
failSwapOn: false
makeIPTablesUtilChains: false
# Nothing is evicted, and no image is removed, however full the host is.
imageGCHighThresholdPercent: 100
evictionHard: {memory.available: "0%"}
END
  kubelet --config kubelet.yaml --root-dir "$PWD/kubelet" --cert-dir "$PWD/pki" \
    --hostname-override node >engine.log 2>&1 &
  await curl -sf 127.0.0.1:10255/pods
}

start_containerd
import_images
start_kubelet
echo up
wait
