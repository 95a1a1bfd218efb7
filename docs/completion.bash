# Bash completion for foster.
# shellcheck shell=bash

_foster() {
  local job='--timeout-stop --kill-signal --kill-mode --stop-delay --exec-stop
    --stop-input --stop-ladder --linger --runtime-max --success-exit-status --pty
    --pty-size --input --output --error-output --env --workdir --user --capabilities
    --no-new-privileges --type --ready-path --ready-exec --timeout-start --essential'
  local init='--config --control --control-mode --control-allow --max-jobs --events
    --stop-on --stop-within -r --rewrite -P --pause --strict --termination-log --log-prefix
    -v --verbose -q --quiet -s -g -c --single-child -w -e -p'
  local repeat='-n -j --for --until-failure --timeout --send --after-file
    --after-output --delay --seed --load --cpus --chaos --private-network --keep --json'
  local ctl='--control --json --retry'
  local help='-h --help -V --version'
  local switches=" --pty --no-new-privileges --essential -P --pause --strict --log-prefix -v \
    --verbose -q --quiet -s -g -c --single-child -w --until-failure --chaos \
    --private-network --wait --attached $help "
  local signals='TERM INT HUP QUIT USR1 USR2 WINCH KILL'
  local verbs='spawn close restart wait signal list ready explain stop'

  local current=${COMP_WORDS[COMP_CWORD]} command=run flags="$job $init $help --copy-to"
  local at=1 word wants_value='' verb='' words=0
  if ((COMP_CWORD > 1)); then
    at=2
    case ${COMP_WORDS[1]} in
    check) flags="$job $init $help" ;;
    repeat) flags="$repeat $job $help" ;;
    ctl) command=ctl flags="$ctl $help" switches+='--json ' ;;
    explain) command=explain flags="--json --signal $help" switches+='--json ' ;;
    *) at=1 ;;
    esac
  fi

  for (( ; at < COMP_CWORD; at++)); do
    word=${COMP_WORDS[at]}
    if [[ $word == = ]]; then
      continue
    elif [[ $wants_value ]]; then
      wants_value=''
    elif [[ $word == -* && $word != -- ]]; then
      [[ $switches == *" $word "* ]] || wants_value=$word
    elif [[ $command == ctl && $word != -- ]] && { ((++words <= 2)) || [[ $verb == signal ]]; }; then
      verb=${verb:-$word}
      case $verb in
      run) flags="$job -c --single-child $ctl" words=2 ;; # It takes no name.
      spawn) flags="$job --wait --attached -c --single-child $ctl" ;;
      close) flags="--wait --timeout-stop --kill-signal $ctl" ;;
      signal) flags="--pty-size $ctl" ;;
      *) flags=$ctl ;;
      esac
    else
      # The job's command, and then its arguments, which are not ours to know.
      COMPREPLY=()
      [[ $word == -- ]] && ((at + 1 == COMP_CWORD)) &&
        mapfile -t COMPREPLY < <(compgen -c -- "$current")
      return 0
    fi
  done

  local offer=(-W '')
  case $wants_value in
  --kill-signal | --signal | --stop-on | -p) offer=(-W "$signals") ;;
  --send) offer=(-W "$signals hangup") ;;
  --kill-mode) offer=(-W 'auto group leader') ;;
  --type) offer=(-W 'simple oneshot') ;;
  --control-allow) offer=(-W "$verbs all") ;;
  --user) offer=(-u) ;;
  '')
    if [[ $current == -* ]]; then
      offer=(-W "$flags")
    elif [[ $command == ctl ]]; then
      ((words == 0)) && offer=(-W "$verbs run")
      [[ $verb == signal ]] && ((words == 2)) && offer=(-W "$signals")
    elif ((COMP_CWORD == 1)); then
      offer=(-c -W 'ctl check explain repeat')
    elif [[ $command == run ]]; then
      offer=(-c)
    fi
    ;;
  esac
  mapfile -t COMPREPLY < <(compgen "${offer[@]}" -- "${current#=}")
}

complete -o default -F _foster foster
