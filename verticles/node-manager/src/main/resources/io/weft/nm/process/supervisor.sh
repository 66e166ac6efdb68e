#!/bin/sh
# Runs one container's process and records how it ends, whether or not its NodeManager still lives.
# The supervisor stays outside the container's cgroups, so neither a limit nor a kill reaches it.
#
# usage: supervisor.sh STATUS STDOUT STDERR [ATTACH_FILE]... -- COMMAND [ARG]...
#
# The user's variables arrive as _weft_env_0=NAME=VALUE and so on, and take effect only inside the
# container. No user's text is ever evaluated. Names begin with _weft_ so that none clashes.
#
# With _weft_lease=SECONDS, a watchdog kills the container unless it gets SIGTERM that often.
# With _weft_drop="setpriv OPTION...", the container gives up root once it is in its cgroups.

exec 3>&1 >>"$1" 2>&1 </dev/null
echo "supervisor $$"

# The outputs are pipes and not the logs themselves, which ">/dev/stderr" would truncate.
_weft_stdout=$1.stdout _weft_stderr=$1.stderr
# Their folder keeps others out, and their mode lets a container's own user open them anew.
mkfifo -m 666 "$_weft_stdout" "$_weft_stderr" || exit
trap '' HUP INT TERM

# On a full disk the container waits for room, where it would otherwise die of a closed pipe.
_weft_copy() {
  cat 2>/dev/null && return
  echo "gap 1" >&2
  until sleep 1 && cat 2>/dev/null; do :; done
}
_weft_copy <"$_weft_stdout" >>"$2" 3>&- &
echo "stdout $!"
_weft_copy <"$_weft_stderr" >>"$3" 3>&- &
echo "stderr $!"
if [ -n "${_weft_lease-}" ]; then
  (
    cd / || exit
    trap : TERM
    # A wait that a signal cuts short returns more than 128.
    while sleep "$_weft_lease" & wait $!; [ $? -gt 128 ]; do
      kill -KILL $!
      wait $!
    done
    echo "lapsed 1"
    # The cgroup's processes if it has one, the main one, and the whole session with this watchdog.
    # shellcheck disable=SC2046
    if [ "$4" != -- ]; then kill -KILL $(cat "${4%/*}/cgroup.procs"); fi
    # Once the supervisor has seen it exit, or is gone, that pid may be a stranger's.
    if kill -0 $$ && ! grep -q '^exit ' "$1"; then kill -KILL "$(sed -n 's/^process //p' "$1")"; fi
    kill -KILL "-$$"
  ) 2>/dev/null 3>&- &
  echo "watchdog $!"
  unset _weft_lease
fi
# shellcheck disable=SC2016
_weft_start='
  _weft_n=0
  while eval "_weft_pair=\${_weft_env_$_weft_n-}" && [ -n "${_weft_pair-}" ]; do
    export "${_weft_pair?}"
    unset "_weft_env_$_weft_n"
    _weft_n=$((_weft_n + 1))
  done
  unset _weft_drop
  exec "$@"'

# From here on caught and not ignored, since the command would inherit that.
trap : HUP INT TERM

(
  exec 4>"$_weft_stdout" 5>"$_weft_stderr"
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
  exec >&4 2>&5 3>&- 4>&- 5>&-

  # The user's variables could steer setpriv, so they take effect after it.
  if [ -n "${_weft_drop-}" ]; then
    # shellcheck disable=SC2086
    exec $_weft_drop /bin/sh -c "$_weft_start" sh "$@"
  fi
  eval "$_weft_start"
)
echo "exit $?"
