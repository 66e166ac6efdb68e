#!/bin/sh
# Builds one of the tests' images with umoci, from this host's own files and with no network. It
# becomes the tag NAME of the OCI layout in the folder 'layout'.
#
# usage: build.sh busybox | configured | debian | java JAVA_HOME
set -eu

name=$1
image=layout:$name
root=bundle-$name/rootfs
umask 022

start_empty() {
  [ -d layout ] || umoci init --layout layout
  umoci new --image "$image"
  umoci config --image "$image" --config.env PATH=/opt/java/bin:/usr/bin:/bin
  umoci unpack --image "$image" "bundle-$name"
  chmod 755 "$root"
}

# Makes a layer of all that has changed in the root.
commit() {
  umoci repack --refresh-bundle --image "$image" "bundle-$name"
}

# Copies the files of installed Debian packages, but for those that no test needs.
copy_packages() {
  dpkg --listfiles "$@" | grep '^/' | grep -Ev '^/usr/share/|/gconv/|^/(bin|lib|lib64|\.)$' |
    tar --create --no-recursion --files-from - 2>/dev/null |
    tar --extract --keep-directory-symlink --directory "$root"
}

case $name in
busybox)
  # It has no /etc, /tmp, /proc or /dev, like many images that hold one static program.
  start_empty
  mkdir "$root/bin"
  cp "$(command -v busybox)" "$root/bin/busybox"
  for applet in $(busybox --list | grep -vx busybox); do ln -s busybox "$root/bin/$applet"; done
  commit
  ;;
configured)
  # The image 'busybox', with every setting that a Dockerfile can give to its process.
  # shellcheck disable=SC2016
  umoci config --image layout:busybox --tag "$name" \
    --config.entrypoint sh --config.entrypoint -c \
    --config.entrypoint 'echo "$* in $PWD with $COLOUR $SHAPE"' --config.entrypoint entry \
    --config.cmd own --config.cmd words --config.env COLOUR=red --config.env SHAPE=round \
    --config.workingdir /srv/app --config.user 4321 --config.stopsignal SIGUSR1
  ;;
debian)
  start_empty
  for folder in bin lib lib64; do
    mkdir -p "$root/usr/$folder"
    ln -s "usr/$folder" "$root/$folder"
  done
  python=$(readlink /usr/bin/python3)
  copy_packages libc6 libgcc-s1 libstdc++6 zlib1g libexpat1 dash \
    python3-minimal "$python-minimal" "lib$python-minimal"
  cp /etc/debian_version "$root/etc"
  # Without this locale, Java cannot work in a folder whose name has an accent.
  mkdir "$root/usr/lib/locale"
  cp -r /usr/lib/locale/C.utf8 "$root/usr/lib/locale"
  mkdir -p "$root/layers/removed-folder" "$root/layers/replaced-folder"
  for file in kept removed removed-folder/old replaced-folder/old; do echo 1 >"$root/layers/$file"; done
  commit

  rm -r "$root/layers/removed" "$root/layers/removed-folder"
  for mode in 400 640 755; do install -m "$mode" "$root/layers/kept" "$root/layers/mode-$mode"; done
  echo 2 >"$root/layers/linked"
  ln "$root/layers/linked" "$root/layers/linked-too"
  commit

  mkdir replacement
  echo 3 >replacement/new
  umoci insert --opaque --image "$image" replacement /layers/replaced-folder
  umoci config --image "$image" --config.cmd python3 --config.cmd --version
  ;;
java)
  # The image 'debian', with a JRE.
  "$2/bin/jlink" --output jre \
    --add-modules java.logging,java.management,java.naming,jdk.crypto.ec,jdk.unsupported
  umoci insert --image layout:debian --tag "$name" jre /opt/java
  ;;
*)
  echo "build.sh: there is no image '$name'" >&2
  exit 2
  ;;
esac
