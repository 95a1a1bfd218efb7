#!/bin/bash
# The guest's first process. Each scene and hang runs in a directory of its own, and the
# files that it leaves there are printed, each line as "WHO/NAME/FILE<tab>LINE".
# shellcheck source-path=SCRIPTDIR
# It kills all other processes, so it runs nowhere but in a guest.
[[ $$ == 1 && -e /guest/only ]] || exit 2
export PATH=/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin:/applets LC_ALL=C
mkdir /applets && /bin/busybox --install -s /applets
# shellcheck source=mounts.sh
source /guest/mounts.sh
# shellcheck source=container.sh
source /guest/container.sh
# shellcheck source=scenes.sh
source /guest/scenes.sh
# shellcheck source=hangs.sh
source /guest/hangs.sh
# A real host loads this on demand.
insmod /guest/unix_diag.ko
# The first read takes seconds, which no scene should pay for.
head -c 1 /dev/random >/dev/null
echo "guest: $(uname -mr)"

# play NAME COMMAND...: runs it as $who, and ends all that it started, even if it hangs.
play() {
  local file line
  [[ $1 =~ $(</guest/only) ]] || return 0
  mkdir -m 777 "/tmp/$who-$1" && cd "$_" || return
  "${@:2}" </dev/null &>log.out &
  local scene=$!
  sleep 60 &
  wait -n "$scene" $!
  kill -KILL -1
  wait
  for file in *.out; do
    while IFS= read -r line || [[ $line ]]; do
      printf '%s\t%s\n' "$who/$1/${file%.out}" "$line"
    done <"$file"
  done
} 2>/dev/null

mapfile -t scenes < <(compgen -A function scene_)
for who in root dropped user; do
  for name in "${scenes[@]}"; do play "${name#scene_}" "$name"; done
  for file in /guest/hangs/*.{c,py,sh}; do play "${file##*/}" explain_hang "$file"; done
done
echo 'guest: done'
reboot -f
