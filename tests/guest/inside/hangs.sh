# shellcheck shell=bash
# shellcheck disable=SC2154 # container.sh sets $init.

# explain_hang FILE: asks the init and a sibling about a hang, with Yama and without.
explain_hang() {
  local command leader yama
  case $1 in
  *.sh) read -r command <"$1" && command="${command#\#!} $1" ;;
  *.py) command="python3 $1" ;;
  *.c) command=${1%.c} ;;
  esac
  set_yama 1
  # shellcheck disable=SC2086 # The command has several words.
  start foster -q --control ctl --timeout-stop 1h -- $command
  settle 2
  if [[ $(<"$1") =~ signal:\ ([A-Z]+) ]]; then
    kill -s "${BASH_REMATCH[1]}" "$init"
    settle
  fi
  note_names
  for yama in 1 0; do
    set_yama $yama
    enter foster ctl --control ctl --json explain main >"init$yama.out"
    [[ $(<"init$yama.out") =~ \"pid\":([0-9]+) ]] && leader=${BASH_REMATCH[1]}
    enter foster explain --json "$leader" >"sibling$yama.out"
    enter foster explain "$leader" >"sibling$yama-text.out"
  done
  set_yama 1
}
