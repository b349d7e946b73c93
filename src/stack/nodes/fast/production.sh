# shellcheck shell=sh
# The fast devices, which $fast_disks lists.

# A journal or a cache is looked for by the name that it was given, and the kernel's own can be
# another device's at the next boot.
lasting_name() {
    link=$(find /dev/disk/by-partuuid /dev/disk/by-id -lname "*/${1##*/}" 2>/dev/null |
        grep -v /lvm-pv-uuid | head -n 1)
    echo "${link:-$1}"
}

# In MiB. Half of a small device leaves room for md's metadata.
journal_size() {
    # shellcheck disable=SC2086 # The names of device nodes hold no spaces.
    blockdev --getsize64 $fast_disks | sort -n |
        awk 'NR == 1 { half = int($1 / 2097152); print (half < 64 ? 64 : half < 1024 ? half : 1024) }'
}

check_fast_are_whole() {
    for disk in $fast_disks; do
        [ "$(lsblk --nodeps --noheadings --output TYPE "$disk")" = disk ] ||
            refuse "each fast device gets a partition for each of its uses, and $disk is no whole disk"
    done
}

# partition_fast MOST...: one partition for each MOST, its largest size in MiB or else 0.
partition_fast() {
    for disk in $fast_disks; do
        left=$(($(blockdev --getsize64 "$disk") / MIB - 2)) count=$#
        for most; do
            size=$((left / count))
            [ "$most" -eq 0 ] || [ "$size" -le "$most" ] || size=$most
            echo "size=${size}MiB"
            left=$((left - size)) count=$((count - 1))
        done | sfdisk --quiet --lock --label gpt --wipe-partitions always "$disk"
    done
    settle_udev
}

# fast_partition DEVICE PARTITION: both by their numbers.
fast_partition() {
    disk=$(echo "$fast_disks" | awk -v number="$1" '{ print $number }')
    case $disk in
        *[0-9]) lasting_name "${disk}p$2" ;;
        *) lasting_name "$disk$2" ;;
    esac
}
