# shellcheck shell=sh
# The settings in sysfs: for now, and as udev rules for every later boot. A rule matches the UUID
# on the device, so it covers a replacement disk, and nothing once a disk is wiped.

# set_in_sysfs ATTRIBUTE VALUE DEVICE...
set_in_sysfs() {
    attribute=$1 value=$2
    shift 2
    for device; do
        folder=$(whole_sysfs "$device")
        for file in "$folder/$attribute" "$folder"/device/scsi_disk/*/"$attribute" ''; do
            [ ! -e "$file" ] || break
        done
        was=$(sed 's/.*\[\(.*\)\].*/\1/; s/ (local)//; s/.* (system)/system/' "${file:?$device has no $attribute}")
        settings_before="$file $was
${settings_before:-}"
        echo "$value" >"$file"
    done
}

restore_settings() {
    echo "${settings_before:-}" | while read -r file was; do
        [ ! -e "$file" ] || echo "$was" >"$file"
    done
}

# set_in_btrfs ATTRIBUTE VALUE MOUNT_POINT
set_in_btrfs() {
    echo "$2" >"/sys/fs/btrfs/$(findmnt --noheadings --output UUID "$3")/$1"
}

# Sets $match to the start of a rule for a member, and $up to the way to its whole disk.
match_member() {
    up=
    [ ! -e "$(sysfs "$1")/partition" ] || up=../
    key='ENV{ID_FS_UUID}' uuid=$(blkid --probe --output value --match-tag UUID "$1") || uuid=
    # ZFS puts a partition table on a whole disk.
    [ -n "$uuid" ] || key='ENV{DEVTYPE}=="disk", ENV{ID_PART_TABLE_UUID}' \
        uuid=$(blkid --probe --output value --match-tag PTUUID "$1")
    match="ACTION==\"add|change\", $key==\"${uuid:?$1 has no UUID for a rule to match}\""
}

# keep_write_cache VALUE DISK...: set at once, since a volume is activated only after the rules.
keep_write_cache() {
    value=$1
    shift
    for disk; do
        match_member "$disk"
        add_entry "$UDEV_RULES" "$match, TEST==\"${up}cache_type\", ATTR{${up}cache_type}=\"$value\""
        add_entry "$UDEV_RULES" \
            "$match, TEST==\"${up}device/scsi_disk\", ATTR{${up}device/scsi_disk/*/cache_type}=\"$value\""
    done
}

# keep_queue_settings 'ATTRIBUTE=VALUE ...' DISK...: one disk at a time, since the queues of a
# controller share a lock, and a write that meets it fails.
keep_queue_settings() {
    settings=$1
    shift
    for disk; do
        match_member "$disk"
        writes=
        for setting in $settings; do
            writes="${writes:+$writes; }echo ${setting#*=} >%S%p/$up${setting%=*}"
        done
        add_entry "$UDEV_RULES" "$match, RUN+=\"$(command -v flock) /run/raidsweep.lock -c '$writes'\""
    done
}

# keep_setting ATTRIBUTE VALUE DEVICE...: for md arrays, bcache and encrypted devices.
keep_setting() {
    attribute=$1 value=$2
    shift 2
    for device; do
        if [ -d "$(sysfs "$device")/md" ]; then
            key=MD_UUID uuid=$(array_uuid "$device")
        elif [ -d "$(sysfs "$device")/bcache" ]; then
            key=ID_FS_UUID uuid=$(blkid --probe --output value --match-tag UUID "$device")
        else
            key=DM_UUID uuid=$(cat "$(sysfs "$device")/dm/uuid")
        fi
        add_entry "$UDEV_RULES" \
            "ACTION==\"add|change\", ENV{$key}==\"${uuid:?}\", ENV{DEVTYPE}==\"disk\", ATTR{$attribute}=\"$value\""
    done
}
