#!/bin/sh
# Makes the mount and UTS namespaces that it runs in a fresh host with Weft in /opt, and holds them.
# usage: boot.sh NAME DISTRIBUTION
set -eu

hostname "$1"
mount -t tmpfs host /opt
cp -a /etc /opt/etc
mount --bind /opt/etc /etc
mount -t tmpfs host /var/lib
mount -t tmpfs host /var/log
mkdir -p /opt/weft /opt/stand-ins /etc/systemd/system
mount --bind "$2" /opt/weft
install "$(dirname -- "$0")/systemctl.sh" /opt/stand-ins/systemctl
echo ready 1
exec sleep 3600
