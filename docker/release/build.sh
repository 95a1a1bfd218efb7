#!/usr/bin/env bash
# Builds dist/foster-ARCH, static against musl, and its Debian package, for each
# ARCH given.
# Run it through `./dev release`, which installs what it needs.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
work=$root/build/release
mkdir -p "$work" "$root/dist"

die() {
  echo "release: $*" >&2
  exit 1
}

find_zig() {
  zig=$(command -v zig) && return
  zig=$work/zig/bin/zig
  [[ -x $zig ]] && return
  command -v micromamba >/dev/null ||
    die "put zig 0.15 on PATH, or install micromamba and this script gets it"
  micromamba create --yes --quiet --prefix "$work/zig" \
    --override-channels --channel conda-forge 'zig=0.15'
}

# Gets the distribution's source packages with apt settings of our own.
fetch_sources() {
  [[ -e $work/sources/complete ]] && return
  local apt=$work/apt keyring options
  rm -rf "$apt" "$work/sources"
  mkdir -p "$apt/lists/partial" "$apt/cache" "$apt/none" "$work/sources"
  keyring=/usr/share/keyrings/debian-archive-keyring.gpg
  grep -qi ubuntu /etc/os-release &&
    keyring=/usr/share/keyrings/ubuntu-archive-keyring.gpg
  apt-cache madison libabsl-dev libcap-dev |
    awk -v keyring="$keyring" '$NF == "Packages" {
      sub("/", " ", $6); print "deb-src [signed-by=" keyring "]", $5, $6 }' |
    sort -u >"$apt/sources.list"
  [[ -s $apt/sources.list ]] || die "apt has no package lists; run apt-get update"
  options=(-qq -o "Dir::Etc::SourceList=$apt/sources.list"
    -o "Dir::Etc::SourceParts=$apt/none" -o "Dir::State::Lists=$apt/lists"
    -o "Dir::Cache=$apt/cache" -o "APT::Sandbox::User=$(id -un)")
  apt-get "${options[@]}" update
  (
    cd "$work/sources"
    apt-get "${options[@]}" source --download-only abseil libcap2
    dpkg-source --no-check --extract abseil_*.dsc abseil
    dpkg-source --no-check --extract libcap2_*.dsc libcap
    make --silent -C libcap/libcap cap_names.h
    touch complete
  )
}

# CMake wants each tool as one program.
write_tools() {
  local directory=$1 target=$2 tool
  mkdir -p "$directory"
  for tool in cc c++ ar ranlib; do
    {
      printf '#!/bin/bash\nexec %q %s' "$zig" "$tool"
      [[ $tool == c* ]] && printf ' -target %s' "$target"
      printf ' "$@"\n'
    } >"$directory/$tool"
    chmod +x "$directory/$tool"
  done
}

build_for() {
  local arch=$1 tools=$work/$1/tools
  # Abseil needs the large-file names. Nothing unwinds, so no tables for it.
  local flags="-D_LARGEFILE64_SOURCE -flto -fno-exceptions -fno-unwind-tables"
  flags+=" -fno-asynchronous-unwind-tables -ffile-prefix-map=$root=."
  # zig turns a plain -Oz into -Os.
  flags+=" -Xclang -Oz -fomit-frame-pointer"
  # A static musl never protects the RELRO segment, so it only costs a mapping.
  local link_flags="-s -Wl,-z,norelro"
  write_tools "$tools" "$arch-linux-musl"
  cmake -S "$root" -B "$work/$arch" -G Ninja --log-level=WARNING \
    -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR="$arch" \
    -DCMAKE_C_COMPILER="$tools/cc" -DCMAKE_CXX_COMPILER="$tools/c++" \
    -DCMAKE_AR="$tools/ar" -DCMAKE_RANLIB="$tools/ranlib" \
    -DCMAKE_C_FLAGS="$flags" -DCMAKE_CXX_FLAGS="$flags" \
    -DCMAKE_EXE_LINKER_FLAGS="$link_flags" -DCMAKE_LINK_DEPENDS_USE_LINKER=OFF \
    -DFOSTER_TESTS=OFF -DFOSTER_ABSEIL_SOURCE="$work/sources/abseil" \
    -DFOSTER_LIBCAP_SOURCE="$work/sources/libcap"
  cmake --build "$work/$arch" --target foster
  install -m 755 "$work/$arch/foster" "$root/dist/foster-$arch"
  (cd "$work/$arch" && rm -f ./*.deb && cpack -G DEB >/dev/null && cp ./*.deb "$root/dist/")
}

find_zig
fetch_sources
for arch in "$@"; do build_for "$arch"; done
cd "$root/dist"
sha256sum foster* | tee SHA256SUMS
