# shellcheck shell=sh
# bcache. Its device has no lasting name, so it is found by its label.

check_bcache() {
    need_at_boot "register bcache's devices" bcache-tools 'udev/rules.d/*-bcache.rules'
    ! grep -qsx "$NAME" /sys/class/block/*/bcache/label || refuse_name "a bcache device is labelled $NAME"
}

bcache_device() {
    label=$(grep -lsx "$NAME" /sys/block/bcache*/bcache/label) || label=/sys/block/bcacheN
    echo "/dev/$(echo "$label" | cut -d/ -f4)"
}

# attach_bcache BACKING CACHE: udev may have registered them already.
attach_bcache() {
    settle_udev
    for device; do
        [ -e "$(sysfs "$device")/bcache" ] || realpath "$device" >/sys/fs/bcache/register
    done
    # The kernel may register them in the background.
    for _ in $(seq 30); do
        [ ! -e "$(sysfs "$1")/bcache/dev" ] || break
        sleep 1
    done
    echo "$NAME" >"$(sysfs "$1")/bcache/label"
    settle_udev
}

# stop_bcache BACKING CACHE: udev registers them again until their superblocks are gone.
stop_bcache() {
    wipefs --all "$(bcache_device)"
    for _ in $(seq 10); do
        settle_udev
        busy=false
        for device; do
            [ -e "$device" ] || continue
            for switch in "$(sysfs "$device")"/bcache/stop "$(sysfs "$device")"/bcache/set/stop; do
                [ ! -e "$switch" ] || echo 1 >"$switch"
            done
            wipefs --all --types bcache "$device" || busy=true
        done
        $busy || return 0
        sleep 1
    done
}
