#!/bin/busybox sh
# shellcheck shell=dash
# The guest's first process. It shows the host's files, read-only under a layer in RAM, and runs
# the command that /settings names. Any failure ends it, which makes the kernel panic and QEMU quit.
set -e
/bin/busybox --install -s /bin
# shellcheck source=/dev/null
. /settings
: "${release:?}" "${modules:?}" "${host:?}"
mkdir -p /lower /system /upper /new
for module in /modules/*.ko; do [ ! -e "$module" ] || insmod "$module"; done

share() { mount -t 9p -o ro,trans=virtio,version=9p2000.L,cache=loose,msize=512000 "$@"; }
share host /lower
[ -z "${system:-}" ] || share system /system
mount -t tmpfs -o size=75% upper /upper
mkdir /upper/files /upper/work
mount -t overlay -o "lowerdir=${system:-}/lower,upperdir=/upper/files,workdir=/upper/work" root /new
mount -t proc proc /new/proc
mount -t sysfs sysfs /new/sys
mount -t devtmpfs dev /new/dev
ln -s /proc/self/fd /new/dev/fd
mkdir /new/dev/pts
mount -t devpts devpts /new/dev/pts

# The host's claims, journals and arrays are none of the guest's business.
for folder in /run /dev/shm /var/lib/raidsweep /etc/mdadm /etc/lvm; do
    mkdir -p "/new$folder"
    mount -t tmpfs -o mode=755 tmpfs "/new$folder"
done
chroot /new mkdir -p "/lib/modules/$release"
mount -o bind "/lower$modules" "/new$(chroot /new realpath "/lib/modules/$release")"
if [ -n "${tools:-}" ] && [ -d "/lower$tools/usr" ]; then
    for file in "/lower$tools"/usr/*/*; do ln -sf "${file#/lower}" "/new${file#"/lower$tools"}"; done
fi
hostname "$host"
# The kernel has booted on one processor. It patches its own code as it boots, and under QEMU 7.2
# without KVM a second processor can run a stale copy of that code, which ends in a panic.
for switch in /new/sys/devices/system/cpu/cpu[1-9]*/online; do [ ! -e "$switch" ] || echo 1 >"$switch"; done

until ls /new/dev/vport*p1 >/dev/null 2>&1; do sleep 0.1; done
cp /command /new/run/command
export PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin HOME=/root
exec 3<>"$(echo /new/dev/vport*p1)"
exec switch_root /new /bin/sh /run/command
