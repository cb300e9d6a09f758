# shellcheck shell=bash
# Completion for cushrink. The options are read from its own --help.

_cushrink() {
  local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} words='' at
  COMPREPLY=()
  for ((at = 2; at < COMP_CWORD; at++)); do
    [ "${COMP_WORDS[at]}" = -- ] && return
  done
  if [ "$COMP_CWORD" = 1 ]; then
    words='reduce check rescue sweep toolkits launch triage batch merge recheck --help --version'
  elif [[ $previous == --toolkit || $previous == --reference-toolkit ]]; then
    words=$("$1" toolkits 2>/dev/null | grep -o '^[0-9]*\.[0-9]*')
  elif [ "$previous" = --fail-on ]; then
    words='new any'
  elif [ "$previous" = toolkits ]; then
    words='list install'
  elif [[ $current == -* ]]; then
    words=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null | grep -oE '^ +(-., ?)? *--[a-z-]+' | grep -o -- '--[a-z-]*')
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

complete -o default -F _cushrink cushrink
