#!/bin/sh
# Runs in the guest, and leaves what it saw in files for CgroupV2IT to judge.
set -eux

cd /run/results
# In memory, but at the host's path: the class archives fit only the jars in their first place.
weft=$(cat distribution-home)
mkdir -p "$weft"
mount -t tmpfs weft "$weft"
cp -pR distribution/. "$weft"
JAVA_HOME=$(cat java-home)
export JAVA_HOME PATH="$weft/bin:/usr/bin:/bin" WEFT_HOME=/tmp/home LANG=C.UTF-8 TERM=dumb
# Emulation is some twenty times slower, so the JVMs compile and verify as little as they can.
export WEFT_JAVA_OPTS='-XX:TieredStopAtLevel=1 -XX:-PrintWarnings -Xverify:none'

# A group of its own that may hand out controllers, as systemd gives a unit with Delegate=yes.
unit=/sys/fs/cgroup/weft.service
echo '+memory +cpu +pids' >/sys/fs/cgroup/cgroup.subtree_control
mkdir $unit
mkfifo /tmp/ready
sh -c 'echo 0 >"$0/cgroup.procs" && exec weft dev --nodes 2 --processes --memory 1GiB --cpus 2' $unit >/tmp/ready &
dev=$!
trap 'tail -n 20 /tmp/home/dev/*.log' EXIT
read -r _ url </tmp/ready

# The hogs wait for each other and do not fit one node, so both nodes get one even if one is slow.
cat >/tmp/hog.sh <<'HOG'
touch /tmp/hog$WEFT_INDEX
until [ -e /tmp/hog0 ] && [ -e /tmp/hog1 ]; do sleep 1; done
exec tail /dev/zero
HOG
cat >/tmp/limits.yaml <<'SPEC'
tasks:
  hog: {command: [sh, /tmp/hog.sh], memory: 64MiB, cpus: 1.1, count: 2}
  spin: {command: [sh, -c, "while :; do :; done"], cpus: 0.1, cpuCap: true, timeout: 8s, count: 2}
  litter: {command: [sh, -c, "setsid sleep 600 & exit 137"], cpus: 0.5, count: 2}
SPEC
weft submit /tmp/limits.yaml --wait || echo $? >wait-status

token=$(cat /tmp/home/dev/rm/admin.token)
busybox wget -q -O nodes.json --header "Authorization: Bearer $token" "$url/api/v1/nodes"
busybox wget -q -O app.json --header "Authorization: Bearer $token" "$url/api/v1/apps/last"
busybox ps -o args >processes
find $unit -mindepth 1 -type d -printf '%P\n' >cgroups-while-running
kill $dev
wait $dev
find $unit -mindepth 1 -type d -printf '%P\n' >cgroups-afterwards
