# shellcheck shell=sh
# A claimed disk holds what the trials left. It is scratch only while nothing else has written it,
# which these functions judge from the claim's record, as raidsweep does.

scratch_mark() {
    head -c 65 "$1" | tr -cd '[:print:]' |
        sed -n 's/^raidsweep scratch disk, mark \([0-9a-f-]\{36\}\)$/\1/p'
}

# One value of the record in $claim.
claimed() {
    sed -n "s/^ *\"$1\": \"\{0,1\}\([^\",]*\).*/\1/p" "$claim"
}

check_claim() {
    claim=$STATE/claims/$(scratch_mark "$1").json
    advice="If it is still scratch, claim it again: raidsweep claim $1"
    if [ ! -r "$claim" ] || [ "$(claimed format)" != 1 ]; then
        refuse "$1 bears a scratch mark, but this machine has no claim on it. $advice"
    fi
    size=$(blockdev --getsize64 "$1") then=$(claimed sectors_changed) now=$(sectors_changed "$1")
    length=$(claimed length)
    if [ "${now:-0}" -gt "$then" ]; then
        refuse "the claim on $1 is void: the kernel has counted writes to it. $advice"
    elif [ "$size" != "$(claimed size)" ] || [ "$(samples "$1" | crc32)" != "$(claimed fingerprint)" ] ||
        { [ "$now" != "$then" ] && [ -n "$length" ] && [ "$(start "$1" | crc32)" != "$(claimed checksum)" ]; }; then
        refuse "the claim on $1 is void: its contents have changed. $advice"
    fi
}

# The kernel's count, if it has run without a break since the claim's record was written.
sectors_changed() {
    own=$(sysfs "$1") whole=$(whole_sysfs "$1") name=${1##*/}
    [ "$(claimed counting)" != false ] && [ "$(claimed sectors_changed)" -gt 0 ] &&
        [ "$(claimed boot_id)" = "$(cat /proc/sys/kernel/random/boot_id)" ] &&
        [ "$(claimed name)" = "$name" ] &&
        [ "$(claimed diskseq)" = "$(cat "$whole/diskseq" 2>/dev/null || echo null)" ] &&
        [ "$(cat "$whole/queue/iostats")" = 1 ] || return 0
    # NVMe with several paths is counted on those.
    set -- /sys/class/block/"${name%n*}"c*n"${name##*n}"/stat
    [ -e "$1" ] || set -- "$own/stat"
    awk '{ sectors += $7 + $14 } END { printf "%.0f\n", sectors }' "$@"
}

samples() {
    step_size=$((size / 64))
    for offset in $(seq $step_size $step_size $((63 * step_size))) \
        "$MIB" $((2 * MIB)) $((4 * MIB)) $((16 * MIB)) $((32 * MIB)) $((64 * MIB)) $((128 * MIB)); do
        block=$((offset / 4096))
        [ $((block * 4096)) -ge $((size - 131072)) ] || dd if="$1" bs=4096 skip=$block count=1 status=none
    done
}

# The first $length bytes: for each MiB a 1, and then the MiB itself unless it is all zeros.
start() {
    for piece in $(seq 0 $((length / MIB - 1))); do
        printf '\001'
        cmp -s -i $((piece * MIB)):0 -n "$MIB" "$1" /dev/zero ||
            dd if="$1" bs="$MIB" skip="$piece" count=1 status=none
    done
}

# gzip ends its output with the checksum and the length.
crc32() {
    gzip --fast | tail -c 8 | od --endian=little -An -N4 -tu4 | tr -d ' '
}

# md would leave the mark in place, and a disk in production must never pass for scratch.
give_up_claims() {
    for disk; do
        mark=$(scratch_mark "$disk")
        [ -n "$mark" ] || continue
        rm -f "$STATE/claims/$mark.json"
        dd if=/dev/zero of="$disk" bs=4096 count=1 conv=fsync,nocreat status=none
    done
    settle_udev
}
