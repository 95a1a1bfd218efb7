# Tests every change. A tag vX.Y.Z also publishes the binaries, checksums and
# packages as a release, and a two-architecture image to the repository's registry.
# Each of them gets a signed attestation of the commit and workflow that built it.
name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      # Some tests become a plain user, who then makes a user namespace.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      # The tests make namespaces and cgroups, so they run as root. micromamba is on PATH.
      - run: sudo env CI=true "PATH=$PATH" .ci/run
      - uses: actions/upload-artifact@v6
        with:
          name: dist
          path: dist/
          if-no-files-found: error

  publish:
    if: startsWith(github.ref, 'refs/tags/v')
    needs: test
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
      packages: write
      id-token: write
      attestations: write
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v7
        with:
          name: dist
          path: dist
      - name: Check the files against their checksums and the tag
        working-directory: dist
        run: |
          sha256sum --check SHA256SUMS
          # An artifact does not keep the modes of its files.
          chmod 755 foster-x86_64 foster-aarch64
          test "$(./foster-x86_64 --version)" = "foster ${GITHUB_REF_NAME#v}"
      - name: Publish the image
        id: image
        run: |
          image=ghcr.io/${GITHUB_REPOSITORY,,}:${GITHUB_REF_NAME#v}
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          for pair in amd64:x86_64 arm64:aarch64; do
            docker build --file docker/Dockerfile --platform "linux/${pair%:*}" \
              --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" \
              --label "org.opencontainers.image.revision=$GITHUB_SHA" \
              --build-arg "ARCH=${pair#*:}" --tag "$image-${pair%:*}" dist
            docker push "$image-${pair%:*}"
          done
          docker buildx imagetools create --tag "$image" "$image-amd64" "$image-arm64"
          digest=$(docker buildx imagetools inspect "$image" --format '{{json .Manifest}}' | jq -er .digest)
          printf 'name=%s\ndigest=%s\n' "${image%:*}" "$digest" >>"$GITHUB_OUTPUT"
      - name: Attest the image
        uses: actions/attest-build-provenance@v3
        with:
          subject-name: ${{ steps.image.outputs.name }}
          subject-digest: ${{ steps.image.outputs.digest }}
          push-to-registry: true
      - name: Attest the files
        uses: actions/attest-build-provenance@v3
        with:
          subject-path: dist/*
      - name: Publish the release
        run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes dist/*
