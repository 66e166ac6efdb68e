#!/bin/sh
# Boots a kernel that has only cgroup v2, and runs scenario.sh in it. The guest has no network. It
# sees the host's files read-only, so it uses the host's JDK, and the current folder as /run/results.
#
# usage: boot.sh KERNEL_FOLDER JAVA_HOME DISTRIBUTION
set -eu

here=$(dirname -- "$(readlink -f -- "$0")")
mkdir -p initramfs/bin initramfs/modules
cp "$(command -v busybox)" initramfs/bin/
cp "$here/init.sh" initramfs/init
order=10
for module in virtio_ring virtio virtio_pci_modern_dev virtio_pci_legacy_dev virtio_pci \
  netfs fscache 9pnet 9pnet_virtio 9p; do
  order=$((order + 1))
  find "$1" -name "$module.ko" -exec cp {} "initramfs/modules/$order.ko" \;
done
(cd initramfs && find . | busybox cpio -o -H newc) >initramfs.cpio

printf '%s\n' "$2" >java-home
printf '%s\n' "$3" >distribution-home
cp -pR "$3" distribution
cp "$here/scenario.sh" .

# With icount, the guest's clock counts instructions, so a slow or busy host trips no timeout in it.
exec qemu-system-x86_64 -accel tcg -icount shift=1 -cpu qemu64 -m 2048 -nodefaults -nic none \
  -display none -serial stdio -no-reboot -kernel "$1"/boot/vmlinuz-* -initrd initramfs.cpio \
  -append 'console=ttyS0 quiet panic=-1 cgroup_no_v1=all mitigations=off' \
  -virtfs local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap \
  -virtfs local,path=.,mount_tag=results,security_model=none </dev/null
