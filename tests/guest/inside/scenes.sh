# shellcheck shell=bash
# What happens in a guest, apart from the hangs. scenes_test.cc judges what each scene
# leaves: its output, and the files called *.out.
# shellcheck disable=SC2016,SC2154 # Quoted scripts expand in the job. container.sh has the variables.

deaf=(sh -c 'trap "" HUP TERM; sleep 600; :')
hog='python3 -c "bytearray(b\"x\") * 10**9"'

scene_daemon() {
  start foster -- sh -c 'setsid sh -c "trap \"sleep 1; echo drained; exit\" TERM; sleep 600 & wait" &
    exec sleep 600'
  settle
  stop
}

scene_clean_stop() {
  start foster -- sleep 600
  settle
  stop
}

# wrapped SCRIPT: stops a server that the script runs as "$@". It says how many signals it had.
wrapped() {
  start foster -- bash -c "$1" bash python3 -c 'import signal, time
had = []
signal.signal(signal.SIGTERM, lambda *_: had.append(1))
print("up", flush=True)
signal.pause()
time.sleep(1)
print("server got", len(had))'
  until grep -q up log.out; do settle; done
  settle
  stop
}

scene_wrapper() { wrapped '"$@"; :'; }
scene_pipeline() { wrapped '"$@" | cat'; }
scene_trap_put_off() { wrapped 'trap : TERM; "$@"; :'; }
scene_trap_forwards() { wrapped 'trap "kill \$!; wait" TERM; "$@" & wait'; }
# It is no shell, so only its wait call shows that it is a wrapper.
scene_launcher() {
  wrapped 'exec python3 -c "import os, sys; os.spawnvp(os.P_WAIT, sys.argv[1], sys.argv[1:])" "$@"'
}

scene_ladder() {
  start foster --events events.out --stop-ladder HUP:1s,TERM:1s,KILL -- "${deaf[@]}"
  settle
  stop
}

scene_ladder_with_keeper() { FOSTER_CONTROL=ctl scene_ladder; }

scene_crowd() {
  start foster --events events.out --control ctl --stop-within 2s --pause
  settle
  local job
  for job in {1..20}; do echo "spawn job$job -- sh -c 'trap \"\" TERM; exec sleep 600'"; done >ctl
  settle 2
  stop
}

# With no keeper. Only the `syscall` file shows that this wait has no timeout.
scene_overdue() {
  start foster --events events.out --runtime-max 2s -- python3 /guest/hangs/py-wait-full-pipe.py
  finish
}

scene_pty() {
  start foster --pty --stop-input 'quit\n' -- sh -c 'read -r line; echo "got $line"'
  settle
  stop
}

scene_identity() {
  exec > >(cat >id.out)
  # A runtime gives its pipes to the container's first user.
  [[ $who != user ]] || chown app /dev/stdout
  start foster -- sh -c 'id -u >/dev/stdout'
  finish
  settle
}

scene_ctl_run() {
  start foster --control ctl --pause
  settle
  echo hello | enter foster ctl --control ctl run -- sh -c 'tr a-z A-Z; exit 7' | cat >run.out
  echo "status ${PIPESTATUS[1]}" >>run.out
  stop
}

repeat_apart() {
  start foster repeat -n 2 -j 2 --private-network -- python3 -c \
    'import socket, time; server = socket.create_server(("127.0.0.1", 7000)); time.sleep(1)'
  finish
}

scene_private_network() { repeat_apart; }

scene_no_user_namespaces() {
  local limit=/proc/sys/user/max_user_namespaces
  echo 0 >$limit
  repeat_apart
  echo 1000 >$limit
}

scene_oom_orphan() {
  new_cgroup memory.max 24M
  start foster -- sh -c "sleep 0.1; ($hog &); sleep 2"
  finish
}

scene_oom_main() {
  new_cgroup memory.max 24M "$@"
  : >termination.out
  chmod 666 termination.out
  start foster --termination-log termination.out -- sh -c "sleep 0.1; exec $hog"
  finish
  grep '^oom_kill' "$cgroup/memory.events" >kills.out
}

# As a kubelet sets it.
scene_oom_group() { scene_oom_main memory.oom.group 1; }

# As Docker does it: a cgroup namespace, with the container's cgroup mounted as the root.
scene_oom_cgroup_namespace() {
  new_cgroup memory.max 24M
  echo "$BASHPID" >"$cgroup/cgroup.procs"
  unshare --cgroup --pid --fork --mount-proc sh -c \
    "umount /sys/fs/cgroup; mount -t cgroup2 -o ro none /sys/fs/cgroup; exec ${become[$who]} \"\$@\"" \
    sh foster -- sh -c "sleep 0.1; ($hog &); sleep 2"
}

scene_frozen_job() {
  local job
  start foster --events events.out --timeout-stop 1s -- "${deaf[@]}"
  settle
  read -r job _ <"/proc/$init/task/$init/children"
  new_cgroup cgroup.procs "$job" cgroup.freeze 1
  settle
  stop
}

# As `docker pause` and `docker unpause` do. The deadline passes meanwhile.
scene_frozen_container() {
  new_cgroup
  start foster --timeout-stop 2s -- "${deaf[@]}"
  settle
  kill "$init"
  settle
  echo 1 >"$cgroup/cgroup.freeze"
  settle 5
  local since=${EPOCHREALTIME/./}
  echo 0 >"$cgroup/cgroup.freeze"
  finish
  echo $(((${EPOCHREALTIME/./} - since) / 1000)) >milliseconds.out
}

scene_resumed_sleep() {
  start foster --control ctl -- sleep 600
  local signal
  for signal in STOP CONT; do
    settle
    enter foster ctl --control ctl signal main $signal
  done
  settle
  enter foster ctl --control ctl --json explain main >init.out
}

scene_explain_the_init() {
  start foster -- bash /guest/hangs/flock-inherited.sh
  settle
  enter foster explain 1 >sibling1.out
  set_yama 0
  enter foster explain 1 >sibling0.out
  set_yama 1
}
