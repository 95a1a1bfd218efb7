# shellcheck shell=bash
# Containers, made by hand. $who says who runs in them:
#   root      root with Docker's capabilities, which lack CAP_SYS_PTRACE
#   dropped   the same, and foster gives its jobs to another user
#   user      a plain user
# shellcheck disable=SC2154 # init.sh sets $who.
docker_caps=-all,+chown,+dac_override,+fowner,+fsetid,+kill,+setgid,+setuid,+setpcap
docker_caps+=,+net_bind_service,+net_raw,+sys_chroot,+mknod,+audit_write,+setfcap
declare -A become=(
  [root]="setpriv --bounding-set $docker_caps"
  [dropped]="env FOSTER_USER=app setpriv --bounding-set $docker_caps"
  [user]="setpriv --bounding-set $docker_caps --reuid 1000 --regid 1000 --clear-groups")

# new_cgroup [FILE VALUE]...: the next container starts in it. Sets $cgroup.
new_cgroup() {
  cgroup=/sys/fs/cgroup/${PWD##*/}
  mkdir "$cgroup"
  while (($# > 0)); do
    echo "$2" >"$cgroup/$1"
    shift 2
  done
}

# start COMMAND...: runs it as PID 1 of new namespaces. Sets $init to its pid.
start() {
  local setup='busybox ip link set lo up'
  [[ -z ${cgroup:-} ]] || setup+="; echo 0 >$cgroup/cgroup.procs"
  unshare --pid --fork --net --mount-proc sh -c "$setup; exec ${become[$who]} \"\$@\"" sh "$@" &
  outer=$! init=
  until [[ $init || ! -e /proc/$outer ]]; do
    sleep 0.01
    read -r init _ <"/proc/$outer/task/$outer/children"
  done 2>/dev/null
}

# Runs a command beside the init, as `docker exec` does.
# shellcheck disable=SC2086 # The command has several words.
enter() { nsenter --target "$init" --pid --mount --net --wd="$PWD" ${become[$who]#env * } "$@"; }

# The guest's clock counts instructions, so these pauses are the same on any host.
settle() { sleep "${1:-0.5}"; }

finish() {
  wait "$outer"
  echo $? >status.out
}

# Also notes the milliseconds from the signal to the container's end.
stop() {
  local since=${EPOCHREALTIME/./}
  kill "$init"
  finish
  echo $(((${EPOCHREALTIME/./} - since) / 1000)) >milliseconds.out
}

set_yama() { echo "$1" >/proc/sys/kernel/yama/ptrace_scope; }
