# shellcheck shell=sh
# ZFS.

check_pool_name() {
    if has_systemd; then
        need_at_boot "import the pool" zfsutils-linux systemd/system/zfs-import-cache.service
    fi
    modprobe zfs || refuse "the module zfs does not load"
    [ ! -d "/proc/spl/kstat/zfs/$1" ] || refuse_name "the pool $1 exists"
    ! zpool import -d /dev 2>/dev/null | grep -qx " *pool: $1" || refuse_name "an exported pool is named $1"
    ! lines others "$FSTAB" | grep -qE "^[[:space:]]*$1(/[^[:space:]]*)?[[:space:]]" ||
        refuse_name "$FSTAB mounts a pool named $1"
}

# The kernel's names for the disks can change at any boot, and the pool would come back degraded.
# An import keeps the old names if it is shown them, and lacks any disk that it is not shown.
name_disks_by_id() {
    settle_udev
    members=$(zpool list -vHPL "$1" | awk '$1 ~ /^\// { print $1 }')
    for folder in /dev/disk/by-id /dev/disk/by-partuuid; do
        for member in $members; do
            [ -n "$(find "$folder" -lname "*/${member##*/}" 2>/dev/null)" ] || continue 2
        done
        guid=$(zpool get -H -o value guid "$1")
        zpool export "$1"
        settle_udev
        zpool import -d "$folder" "$guid"
        return
    done
    caution "these disks have no lasting names under /dev/disk, so the pool may lack one after a reboot"
}

# import_after DEVICE...: arrays, volumes and encrypted devices appear later than disks do.
import_after() {
    has_systemd || return 0
    add_entry "$ZFS_IMPORT" '[Unit]'
    for device; do
        unit=$(systemd-escape --path --suffix=device "$device")
        add_entry "$ZFS_IMPORT" "Wants=$unit"
        add_entry "$ZFS_IMPORT" "After=$unit"
    done
}

import_at_boot() {
    ! has_systemd ||
        systemctl enable --quiet zfs-import-cache.service zfs-import.target zfs-mount.service zfs.target
}

look_after_pool() {
    report_scrubs /etc/cron.d/zfsutils-linux "zfs-scrub-monthly@$1.timer"
    report_alerts zfs-zed.service mail "$(sed -n 's/^ZED_EMAIL_ADDR=//p' /etc/zfs/zed.d/zed.rc 2>/dev/null | tr -d \")" \
        "ZED_EMAIL_ADDR in /etc/zfs/zed.d/zed.rc"
}

# volume_size POOL SHARE: that share of its available space, in whole 16M.
volume_size() {
    zfs get -Hp -o value available "$1" 2>/dev/null |
        awk -v share="$2" '{ size = 16 * int($1 * share / 16777216) "M" } END { print size ? size : "SIZE" }'
}

await_volume() {
    has_udev || return 0
    for _ in $(seq 30); do
        [ ! -e "$1" ] || return 0
        sleep 1
    done
    return 1
}
