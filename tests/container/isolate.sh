#!/usr/bin/env bash
# Keeps a container engine away from the host. It needs root.
#
#   isolate.sh possible                succeeds if the host's cgroups allow it
#   isolate.sh enter NAME COMMAND...   in new PID, mount and network namespaces:
#                                      runs COMMAND in new cgroups called NAME
#   isolate.sh remove NAME             outside, once COMMAND's namespace is gone
set -euo pipefail

has_only_v2() { [[ -e /sys/fs/cgroup/cgroup.controllers ]]; }

can_make_cgroups() {
  if has_only_v2; then
    [[ -w /sys/fs/cgroup ]] && grep -qw memory /sys/fs/cgroup/cgroup.subtree_control
  else
    [[ -w /sys/fs/cgroup/memory/tasks ]]
  fi
}

# Under v1 there is one cgroup in each hierarchy, below the caller's, whose limits
# thus still hold. Under v2 a cgroup that has processes cannot give controllers to
# its children, so the new one is at the top.
list_cgroups() {
  local hierarchy path
  if has_only_v2; then
    echo "/sys/fs/cgroup/$1"
    return
  fi
  while IFS=: read -r _ hierarchy path; do
    hierarchy=${hierarchy#name=}
    echo "/sys/fs/cgroup/${hierarchy:-unified}${path%/}/$1"
  done </proc/self/cgroup
}

join_cgroups() {
  local group groups
  mapfile -t groups < <(list_cgroups "$1")
  for group in "${groups[@]}"; do
    [[ -d ${group%/*} ]] || continue
    mkdir "$group"
    # Under v1 a new cpuset is empty, and takes no process until it is filled.
    if ! has_only_v2 && [[ -e $group/cpuset.mems ]]; then
      cat "$group/../cpuset.cpus" >"$group/cpuset.cpus"
      cat "$group/../cpuset.mems" >"$group/cpuset.mems"
    fi
    echo $$ >"$group/cgroup.procs"
  done
}

remove_cgroups() {
  local group
  list_cgroups "$1" | while read -r group; do
    [[ ! -d $group ]] || find "$group" -depth -type d -delete
  done
}

# Mounted again in a cgroup namespace, each hierarchy starts at the new cgroup.
remount_v1() {
  local hierarchy point
  umount -R /sys/fs/cgroup
  mount -t tmpfs none /sys/fs/cgroup
  while IFS=: read -r _ hierarchy _; do
    point=${hierarchy#name=}
    point=/sys/fs/cgroup/${point:-unified}
    mkdir "$point"
    case $hierarchy in
    '') mount -t cgroup2 none "$point" ;;
    name=*) mount -t cgroup -o "none,$hierarchy" none "$point" ;;
    *) mount -t cgroup -o "$hierarchy" none "$point" ;;
    esac
  done </proc/self/cgroup
}

# This process moves into a leaf, so that the engine's cgroups can have controllers.
remount_v2() {
  local controller
  umount -R /sys/fs/cgroup
  mount -t cgroup2 none /sys/fs/cgroup
  mkdir /sys/fs/cgroup/engine
  echo $$ >/sys/fs/cgroup/engine/cgroup.procs
  for controller in $(</sys/fs/cgroup/cgroup.controllers); do
    echo "+$controller" >/sys/fs/cgroup/cgroup.subtree_control
  done
}

# The engines write below these directories whatever their flags say.
shield_files() {
  local path layer
  # A mount point cannot be unlinked, so no daemon can take it from the host.
  mount --bind /dev/null /dev/null
  mount -t tmpfs none /run
  for path in /etc /opt /var/lib /var/log; do
    layer=/run/layers$path
    mkdir -p "$layer"/{upper,work}
    mount -t overlay -o "lowerdir=$path,upperdir=$layer/upper,workdir=$layer/work" none "$path"
  done
}

# Only the settings of the private network can change. Of the others that the
# engines set, they get copies.
shield_sysctls() {
  local key
  mount --bind /proc/sys/net /proc/sys/net
  mount --rbind /proc/sys /proc/sys
  mount -o remount,bind,ro /proc/sys
  for key in vm/{overcommit_memory,panic_on_oom} kernel/{panic,panic_on_oops} \
    kernel/keys/root_max{keys,bytes}; do
    [[ -e /proc/sys/$key ]] || continue
    cat "/proc/sys/$key" >"/run/sysctl.${key##*/}"
    mount --bind "/run/sysctl.${key##*/}" "/proc/sys/$key"
  done
}

case $1 in
possible) can_make_cgroups ;;
enter)
  join_cgroups "$2"
  exec unshare --mount --cgroup --ipc --uts "$0" inside "${@:3}"
  ;;
inside)
  if has_only_v2; then remount_v2; else remount_v1; fi
  shield_files
  shield_sysctls
  exec "${@:2}"
  ;;
remove) remove_cgroups "$2" ;;
esac
