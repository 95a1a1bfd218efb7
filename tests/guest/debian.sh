# shellcheck shell=bash
# Fetches Debian's kernels and programs into the directory $cache. Nothing is installed.
# shellcheck disable=SC2154 # The script that reads this one sets $cache.

# The mirror that this machine uses, or else debootstrap's, as on Ubuntu.
debian_mirror() {
  {
    [[ -z ${FOSTER_TEST_MIRROR:-} ]] || echo "$FOSTER_TEST_MIRROR"
    # shellcheck disable=SC2016 # apt expands it.
    apt-get indextargets --format '$(REPO_URI)' 'Label: Debian'
    sed -n 's/^DEF_MIRROR="\(.*\)"/\1/p' /usr/sbin/debootstrap
  } | sed -n 1p
}

# private_apt ARCH SUITE TOOL ARG...: runs apt-get or apt-cache with a state of its own.
private_apt() {
  local state=$cache/apt-$1-$2 mirror
  local options=(-qq -o "APT::Architecture=$1" -o "APT::Architectures=$1"
    -o "APT::Sandbox::User=$(id -un)" -o Acquire::Languages=none -o Acquire::Retries=3
    -o "Dir::State=$state" -o "Dir::State::status=$state/status" -o "Dir::Cache=$state"
    -o "Dir::Etc::SourceList=$state/sources.list" -o Dir::Etc::SourceParts=-)
  if [[ ! -e $state/updated ]]; then
    mkdir -p "$state"/{lists,archives}/partial
    : >"$state/status"
    # A release moves to the archive when its support ends.
    for mirror in "$(debian_mirror)" http://archive.debian.org/debian ''; do
      [[ $mirror ]] || return 1
      echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $2 main" \
        >"$state/sources.list"
      apt-get "${options[@]}" --error-on=any update >&2 && break
    done
    touch "$state/updated"
  fi
  "$3" "${options[@]}" "${@:4}"
}

# once NAME COMMAND...: runs the command in a new directory, which becomes $cache/NAME
# only when it is whole. Two guests may ask for the same one at the same time.
once() {
  local directory=$cache/$1
  mkdir -p "$cache"
  (
    flock 9
    [[ ! -d $directory ]] || exit 0
    rm -rf "$directory.part"
    mkdir "$directory.part"
    cd "$directory.part" || exit
    "${@:2}"
    mv "$directory.part" "$directory"
  ) 9>"$directory.lock"
}

# unpack_kernel ARCH SUITE FLAVOUR MODULE...: leaves vmlinuz and MODULE.ko here.
unpack_kernel() {
  local package modules=("${@:4}")
  package=$(private_apt "$1" "$2" apt-cache show "linux-image-$3" |
    grep -oP '^Depends:.*\Klinux-image-\S+' | sed -n 1p)
  private_apt "$1" "$2" apt-get download "$package"
  modules=("${modules[@]/#/*/}")
  dpkg --fsys-tarfile ./*.deb |
    tar -x --transform 's|.*/||;s|^vmlinuz.*|vmlinuz|' --wildcards './boot/vmlinuz*' "${modules[@]/%/.ko*}"
  rm ./*.deb
  find . -name '*.xz' -exec xz --decompress {} +
}

# Prints a directory as an archive that the kernel can start from.
pack() { (cd "$1" && find . | cpio --quiet --create --format newc --owner 0:0); }
