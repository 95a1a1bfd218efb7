#!/usr/bin/env bash
# Builds foster, static against musl, in build/release/ARCH.
# Run it through `./dev release`, which installs what it needs and fills dist/.
#
#   build.sh ARCH...
#
# FOSTER_KEEP_SYMBOLS=ON leaves the symbols in, for a profiler.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
work=$root/build/release
mkdir -p "$work"

# zig also brings musl and libc++. The build of conda-forge's package matters as
# much as its version: later ones wrap the compiler and change its options.
zig_version=0.15.2
zig_build=15
llvm_version=20.1.8

die() {
  echo "release: $*" >&2
  exit 1
}

# Only the pinned build gives the released bytes, so it comes before one on PATH.
find_zig() {
  zig=$work/zig/bin/zig
  compgen -G "$work/zig/conda-meta/zig-$zig_version-*_$zig_build.json" >/dev/null && return
  if command -v micromamba >/dev/null; then
    rm -rf "$work"
    micromamba create --yes --quiet --prefix "$work/zig" --override-channels \
      --channel conda-forge "zig=$zig_version=*_$zig_build" "libllvm20=$llvm_version"
    return
  fi
  zig=$(command -v zig || true)
  [[ $zig && $("$zig" version) == "$zig_version" ]] ||
    die "install micromamba and this script gets zig, or put zig $zig_version on PATH"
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

# Puts zig's library sources and its licence beside the other sources.
link_zig_sources() {
  local library licence
  library=$("$zig" env | sed -nE 's/.*\.lib_dir = "(.*)",$/\1/p')
  [[ -d $library ]] || die "$zig does not name its library"
  library=$(realpath "$library")
  ln -sfn "$library" "$work/sources/zig"
  [[ -e $work/sources/zig.LICENSE ]] && return
  # zig's own archive has it at the top. conda keeps it in its package cache.
  licence=$library/../LICENSE
  if [[ -d $library/../../conda-meta ]]; then
    licence=$(sed -nE 's/.*"extracted_package_dir": "(.*)".*/\1/p' \
      "$library"/../../conda-meta/zig-*.json)/info/licenses/zig-source/LICENSE
  fi
  cp "$licence" "$work/sources/zig.LICENSE" ||
    die "copy zig's LICENSE to $work/sources/zig.LICENSE"
}

# CMake wants each tool as one program. The compilers never link, since zig would
# build another musl and all of libc++ for CMake's trial programs.
write_tools() {
  local tool
  mkdir -p "$tools"
  for tool in cc c++ ar ranlib ld.lld; do
    {
      printf '#!/bin/bash\nexec %q %s' "$zig" "$tool"
      [[ $tool == c* ]] && printf ' -c -target %s' "$arch-linux-musl"
      printf ' "$@"\n'
    } >"$tools/$tool"
    chmod +x "$tools/$tool"
  done
}

# zig builds musl when it first links a program. This links an empty one, and
# copies the files that its link command names.
build_musl() {
  local cache=${ZIG_GLOBAL_CACHE_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/zig}
  [[ $musl/complete -nt $0 ]] && return
  mkdir -p "$musl"
  echo 'int main(void) { return 0; }' >"$musl/empty.c"
  ZIG_VERBOSE_LINK=1 "$zig" cc -target "$arch-linux-musl" -Os -s -fPIE -pie -static \
    "$musl/empty.c" -o "$musl/empty" 2>"$musl/log" ||
    die "zig cannot link: $(tail -n 5 "$musl/log" | cut -c -300)"
  grep '^ld.lld .* -pie ' "$musl/log" | grep -oE 'o/[0-9a-f]+/(rcrt1\.o|lib\w+\.a)' |
    (cd "$cache" && xargs cp -t "$musl")
  # memcpy is in zig's own runtime, which under -Os copies one byte at a time.
  : >"$musl/empty.zig"
  "$zig" build-lib -target "$arch-linux-musl" -OReleaseFast -fstrip -fPIC -fcompiler-rt \
    "$musl/empty.zig" -femit-bin="$musl/libcompiler_rt.a"
  touch "$musl/complete"
}

build_foster() {
  local ID VERSION_ID=''
  # shellcheck source=/dev/null
  source /etc/os-release
  cmake -S "$root" -B "$work/$arch" -G Ninja --log-level=WARNING \
    -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR="$arch" \
    -DCMAKE_C_COMPILER="$tools/cc" -DCMAKE_CXX_COMPILER="$tools/c++" \
    -DCMAKE_AR="$tools/ar" -DCMAKE_RANLIB="$tools/ranlib" -DCMAKE_LINKER="$tools/ld.lld" \
    -DCMAKE_C_FLAGS= -DCMAKE_CXX_FLAGS= -DCMAKE_EXE_LINKER_FLAGS= \
    -DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY -DCMAKE_LINK_DEPENDS_USE_LINKER=OFF \
    -DFOSTER_STATIC=ON -DFOSTER_WERROR=ON -DFOSTER_TESTS=OFF \
    -DFOSTER_KEEP_SYMBOLS="${FOSTER_KEEP_SYMBOLS:-OFF}" \
    -DFOSTER_ZIG_VERSION="$zig_version" -DFOSTER_DISTRO="$ID" -DFOSTER_DISTRO_VERSION="$VERSION_ID" \
    -DFOSTER_RELEASE_SOURCES="$work/sources" -DFOSTER_MUSL="$musl"
  cmake --build "$work/$arch" --target foster
}

build_for() {
  local arch=$1 tools=$work/$1/tools musl=$work/$1/musl
  write_tools
  build_musl
  build_foster
}

find_zig
fetch_sources
link_zig_sources
# Each build has steps that use only one core, so they run side by side.
builds=()
for arch in "$@"; do
  build_for "$arch" &
  builds+=($!)
done
status=0
for build in "${builds[@]}"; do wait "$build" || status=1; done
exit "$status"
