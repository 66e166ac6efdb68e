#!/bin/busybox sh
# The guest's first process.
# shellcheck shell=sh
set -e
trap 'poweroff -f' EXIT

/bin/busybox --install -s /bin
for module in /modules/*; do insmod "$module"; done
mkdir /host
mount -t 9p -o trans=virtio,version=9p2000.L,ro,cache=loose,msize=512000 host /host
mount -t proc proc /host/proc
mount -t sysfs sysfs /host/sys
mount -t cgroup2 cgroup2 /host/sys/fs/cgroup
mount -t devtmpfs dev /host/dev
mount -t tmpfs tmp /host/tmp
mount -t tmpfs run /host/run
mkdir /host/run/results
mount -t 9p -o trans=virtio,version=9p2000.L,msize=512000 results /host/run/results
ip link set lo up
chroot /host /bin/sh /run/results/scenario.sh
