# shellcheck shell=sh
# Nothing is written unless every disk passes. COUNT, PROGRAMS and USAGE are set above.
refuse() {
    echo "build.sh: $1. Nothing was written." >&2
    exit 3
}

if [ $# -ne "$COUNT" ]; then
    echo "usage: sudo sh build.sh $USAGE" >&2
    exit 2
fi
[ "$(id -u)" -eq 0 ] || refuse "this needs root"
PATH=$PATH:/usr/sbin:/sbin
for program in $PROGRAMS wipefs blkid lsblk flock; do
    command -v "$program" >/dev/null || refuse "$program is not installed"
done
for name in /dev/md/data /dev/md/data-1 /dev/data /dev/mapper/data_crypt1 /proc/spl/kstat/zfs/data; do
    [ ! -e $name ] || refuse "$name exists already; change the name \`data\` in this script"
done
if grep -qs '^[^#]*[[:space:]]/srv/data[[:space:]]' /etc/fstab /proc/mounts; then
    refuse "/srv/data is taken; change the mount point in this script"
fi

MEMBERS=
for given; do
    [ -b "$given" ] || refuse "$given is not a block device"
    disk=$(realpath "$given")
    case "$MEMBERS " in *" $disk "*) refuse "$disk is named twice" ;; esac
    [ "$(lsblk --noheadings --output NAME "$disk" | wc -l)" -eq 1 ] ||
        refuse "$disk has partitions, or something is built on it"
    found=$(wipefs --noheadings --output TYPE "$disk") || refuse "$disk cannot be read"
    [ -z "$found" ] || refuse "$disk holds $(echo "$found" | sort -u | xargs)"
    lock=${RAIDSWEEP_STATE_DIR:-/var/lib/raidsweep}/locks/${disk##*/}
    [ ! -e "$lock" ] || flock --nonblock "$lock" true || refuse "a sweep is running on $disk"
    head -c 32 "$disk" | grep -qa '^raidsweep scratch disk' || cmp -s -n 16777216 "$disk" /dev/zero ||
        refuse "$disk holds data without a signature; \`raidsweep claim\` can clear it"
    MEMBERS="$MEMBERS $disk"
done
