# shellcheck shell=bash
# shellcheck disable=SC2154 # container.sh sets $init.

# explain_hang FILE: asks the init and a sibling about a hang, with Yama and without.
explain_hang() {
  local command yama
  install "$1" .
  case $1 in
  *.sh) command=./${1##*/} ;;
  *.py) command="python3 ${1##*/}" ;;
  *.c) cp "${1%.c}" program && command=./program ;;
  esac
  set_yama 1
  # shellcheck disable=SC2086 # The command has several words.
  start foster -q -g --control ctl --timeout-stop 1h -- $command
  # A retry loop shows only once it has gone round several times.
  settle 10
  if [[ $(<"$1") =~ signal:\ ([A-Z]+) ]]; then
    kill -s "${BASH_REMATCH[1]}" "$init"
    # A daemon gets the signal only some seconds after the leader.
    settle 10
  fi
  for yama in 1 0; do
    set_yama $yama
    enter foster ctl --control ctl --json explain main >"init$yama.out"
    [[ $(<"init$yama.out") =~ \"pid\":([0-9]+) ]] || continue
    enter foster explain "${BASH_REMATCH[1]}" >"sibling$yama.out"
  done
  set_yama 1
}
