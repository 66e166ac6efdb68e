#!/bin/sh
# Runs one container's process and records how it ends, whether or not its NodeManager still lives.
# The supervisor stays outside the container's cgroups, so neither a limit nor a kill reaches it.
#
# usage: supervisor.sh STATUS STDOUT STDERR [ATTACH_FILE]... -- COMMAND [ARG]...
#
# The user's variables arrive as _weft_env_0=NAME=VALUE and so on, and take effect only inside the
# container. No user's text is ever evaluated. Names begin with _weft_ so that none clashes.

exec 3>&1 >>"$1" 2>&1 </dev/null
# Caught and not ignored, since the command would inherit that.
trap : HUP INT TERM
echo "supervisor $$"

(
  _weft_stdout=$2 _weft_stderr=$3
  shift 3
  while [ "$1" != -- ]; do
    echo 0 >"$1" || exit 126
    shift
  done
  shift

  # In a subshell, $$ is still the parent's pid.
  if [ -r /proc/self/stat ]; then
    read -r _weft_pid _weft_rest </proc/self/stat
  else
    _weft_pid=$(exec sh -c 'echo "$PPID"')
  fi
  echo "process $_weft_pid"
  trap '' PIPE
  echo "$_weft_pid" >&3
  trap - PIPE
  exec 3>&- >>"$_weft_stdout" 2>>"$_weft_stderr"

  _weft_n=0
  while eval "_weft_pair=\${_weft_env_$_weft_n-}" && [ -n "${_weft_pair-}" ]; do
    export "${_weft_pair?}"
    unset "_weft_env_$_weft_n"
    _weft_n=$((_weft_n + 1))
  done
  exec "$@"
)
echo "exit $?"
