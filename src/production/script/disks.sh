# shellcheck shell=sh
# Whether the disks may be erased. What cannot be shown to be blank or scratch is refused.

STATE=${RAIDSWEEP_STATE_DIR:-/var/lib/raidsweep}
MIB=1048576

# A device's folder in sysfs.
sysfs() {
    node=$(realpath "$1")
    echo "/sys/class/block/${node##*/}"
}

# The same for its whole disk, since a partition has no queue or serial number of its own.
whole_sysfs() {
    folder=$(sysfs "$1")
    if [ -e "$folder/partition" ]; then echo "$folder/.."; else echo "$folder"; fi
}

check_disks() {
    seen=
    for disk; do
        for sign in "$(stat --format=%t:%T "$disk")" "$(identity "$disk")" "$(scratch_mark "$disk")"; do
            [ -n "$sign" ] || continue
            twin=$(printf '%s\n' "$seen" | awk -v sign="$sign" '$1 == sign { print $2 }')
            [ "$twin" != "$disk" ] || refuse "$disk is named twice"
            [ -z "$twin" ] || refuse "$twin and $disk lead to one disk, so it is named twice"
            seen="$seen
$sign $disk"
        done
    done
    for disk; do
        check_idle "$disk"
        check_blank "$disk"
    done
}

# What is the same along every path to a disk or partition, if it has any such thing.
identity() {
    own=$(sysfs "$1") whole=$(whole_sysfs "$1")
    for file in wwid device/wwid serial device/serial device/vpd_pg80 loop/backing_file; do
        text=$(tr -cd '[:alnum:]/._-' 2>/dev/null <"$whole/$file") || continue
        [ -n "$text" ] || continue
        echo "$text+$(cat "$whole/loop/offset" "$own/start" 2>/dev/null | tr '\n' +)"
        return
    done
}

check_idle() {
    [ "$(lsblk --noheadings --output NAME "$1" | wc -l)" -eq 1 ] ||
        refuse "$1 has partitions, or something is built on it"
    [ "$(blockdev --getro "$1")" -eq 0 ] || refuse "$1 is read-only"
    lock=$STATE/locks/${1##*/}
    [ ! -e "$lock" ] || flock --nonblock "$lock" true || refuse "a sweep is running on $1"
    ! grep -qsx "$1" /sys/block/loop*/loop/backing_file || refuse "a loop device stands on $1"
    for user in $(find /proc/[0-9]*/fd -maxdepth 1 -lname "$1" 2>/dev/null | cut -d/ -f3); do
        program=$(cat "/proc/$user/comm" 2>/dev/null) || continue
        # It keeps every disk open to watch it. One that it has taken has a map built on it.
        [ "$program" = multipathd ] || refuse "process $user ($program) has $1 open"
    done
}

# What may be meant, but is more often a slip.
compare_disks() {
    shared=$(for disk; do realpath "$(whole_sysfs "$disk")"; done | sort | uniq -d | head -n 1)
    [ -z "$shared" ] || caution "several of these are parts of ${shared##*/}, and would fail together"
    blockdev --getsize64 "$@" | sort -n | awk 'NR == 1 { least = $1 } END { exit $1 > 1.01 * least }' ||
        caution "these disks differ in size, and the smallest may limit what is used of each"
}

check_blank() {
    found=$(wipefs --noheadings --output TYPE "$1") || refuse "$1 cannot be read"
    [ -z "$found" ] || refuse "$1 holds $(echo "$found" | sort -u | xargs)"
    if [ -n "$(scratch_mark "$1")" ]; then
        check_claim "$1"
    elif ! cmp -s -n $((16 * MIB)) "$1" /dev/zero; then
        refuse "$1 holds data without a signature; raidsweep claim can clear it"
    fi
}

# Leaves a disk so that it passes the checks above. wipefs refuses one that is in use.
clear_disk() {
    for device in $(lsblk --noheadings --raw --paths --output NAME,TYPE "$1" | sed -n 's/ part$//p'); do
        [ "$device" = "$1" ] || wipefs --all --quiet "$device" || return
    done
    settle_udev
    wipefs --all --quiet "$1" || return
    dd if=/dev/zero of="$1" bs=$MIB count=16 conv=fsync,nocreat status=none || return
    blockdev --rereadpt "$1" 2>/dev/null || true
}
