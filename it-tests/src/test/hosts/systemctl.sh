#!/bin/sh
# Stands in for systemd, which cannot run in these namespaces. It starts a unit's ExecStart as its
# User and with its Environment, but leaves the cgroups to the NodeManager.
set -eu

case $1 in
  enable)
    shift 2
    for name; do
      unit=/etc/systemd/system/$name.service
      user=$(sed -n 's/^User=//p' "$unit")
      cd /
      # shellcheck disable=SC2046
      setsid setpriv --reuid "${user:-root}" --regid "${user:-root}" --init-groups \
        env -u TMPDIR $(sed -n '/CGROUP/!s/^Environment=//p' "$unit") $(sed -n 's/^ExecStart=//p' "$unit") \
        >"/var/log/$name" 2>&1 &
      echo $! >>/var/log/pids
    done
    ;;
  stop)
    tac /var/log/pids | while read -r pid; do
      kill "$pid" 2>/dev/null || continue
      while [ -e "/proc/$pid/cwd" ]; do sleep 0.1; done
    done
    ;;
esac
