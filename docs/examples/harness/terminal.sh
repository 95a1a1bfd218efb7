#!/bin/sh
# Starts a shell on a terminal, types to it, reads its answers and closes it.
#
#   foster --control /dev/shm/foster -- sh terminal.sh
#
# foster ctl quotes each request, so its words may hold anything.
set -eu

dir=$(mktemp -d)
trap 'rm -r "$dir"' EXIT
mkfifo "$dir/keys" "$dir/screen"
# The job cannot start until its output has a reader.
exec 3<> "$dir/screen"

foster ctl spawn shell --pty --pty-size 132x40 --runtime-max 1min \
  --input "$dir/keys" --output "$dir/screen" \
  --env TERM=dumb --env PS1= --env "WORD=it's \"a\\sb\"" \
  -- bash --norc --noediting -i > /dev/null

# Now the job's end is the end of the screen, too.
exec 4< "$dir/screen" 3<&-

# The terminal echoes what is typed, so an answer is marked with "= ".
ask() {
  printf '%s\n' "printf '= %s\\n' \"$1\"" > "$dir/keys"
  while IFS= read -r line <&4; do
    case $line in
      "= "*) printf '%s\n' "${line#= }" | tr -d '\r'; return ;;
    esac
  done
  return 1
}

ask "\$(stty size)"
# This one leaves a daemon behind, for close to end.
ask "\$(setsid sleep 600 > /dev/null &)\$WORD"

# The reply says "empty":true once no process of the job is left.
foster ctl close shell --wait --json | grep -q '"leaked":0,"empty":true'
echo 'nothing is left'
