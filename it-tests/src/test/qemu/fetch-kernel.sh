#!/bin/sh
# Unpacks Debian's kernel for the virtual machine, without installing it.
set -eu

kernel=$(dirname -- "$(readlink -f -- "$0")")/../../../target/kernel
package=$(apt-cache depends linux-image-amd64 | awk '/Depends: linux-image/ { print $2; exit }')
rm -rf "$kernel"
mkdir -p "$kernel"
cd "$kernel"
apt-get -qq -o APT::Sandbox::User="$(id -un)" download "$package"
dpkg -x ./*.deb .
rm ./*.deb
