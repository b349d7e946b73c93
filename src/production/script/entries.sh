# shellcheck shell=sh
# The files that are read at boot. They are edited by whole lines, and each is backed up first.
# A comment above each entry holds its checksum, so an entry that was edited since is yours.

FSTAB=/etc/fstab
CRYPTTAB=/etc/crypttab
# mdadm reads only one of these, so a new file must not hide the one that is there.
MDADM_CONF=/etc/mdadm/mdadm.conf
[ -e $MDADM_CONF ] || { [ -d /etc/mdadm ] && [ ! -e /etc/mdadm.conf ]; } || MDADM_CONF=/etc/mdadm.conf
UDEV_RULES=/etc/udev/rules.d/99-raidsweep.rules
ZFS_IMPORT=/etc/systemd/system/zfs-import-cache.service.d/raidsweep.conf
ENTRY_FILES="$FSTAB $CRYPTTAB $MDADM_CONF $UDEV_RULES $ZFS_IMPORT"
COMMENT="# The next line is from raidsweep's build.sh for $NAME:"
BACKUP=before-raidsweep-$(date +%Y%m%d-%H%M%S)-$$
changed_files='' new_files='' new_folders=''

comment_for() {
    echo "$COMMENT $(printf %s "$1" | cksum | cut -d' ' -f1)"
}

# lines ours|others FILE: the entries that an earlier run wrote for this name, or all other lines.
lines() {
    [ -e "$2" ] || return 0
    above=
    while IFS= read -r line || [ -n "$line" ]; do
        case $line in "$COMMENT"*) above=$line && continue ;; esac
        owner=others
        if [ -n "$above" ] && [ "$above" = "$(comment_for "$line")" ]; then owner=ours; fi
        [ "$owner" != "$1" ] || printf '%s\n' "$line"
        above=
    done <"$2"
}

check_entries() {
    earlier=
    for file in $ENTRY_FILES; do
        if [ -e "$file" ] && { [ ! -f "$file" ] || [ ! -w "$file" ]; }; then
            refuse "$file cannot be written"
        fi
        earlier="$earlier$(lines ours "$file" | tr -d :-)"
    done
    [ -n "$earlier" ] || return 0
    # In mdadm.conf an indented line continues the one above it, and would pass to another array.
    ! grep -sF -A2 "$COMMENT" "$MDADM_CONF" | grep -q '^[[:space:]]\+[^[:space:]#]' ||
        refuse_name "the entry for $NAME in $MDADM_CONF has been edited. Remove it if the array is gone"
    # They are replaced only if the stack that they open is gone.
    for pair in $(blkid --cache-file /dev/null --match-tag UUID | tr -d '" :-'); do
        uuid=${pair#*UUID=}
        [ ${#uuid} -ge 16 ] || continue
        case $earlier in *"$uuid"*) refuse_name "an earlier stack named $NAME is still on ${pair%UUID=*}" ;; esac
    done
    [ ! -d "/proc/spl/kstat/zfs/$NAME" ] || refuse_name "the pool $NAME exists"
}

# The mount may hide nothing, now or at a later boot.
check_mount_point() {
    other="Choose another place with: raidsweep choose RESULTS --mount PATH"
    [ "$(realpath -m "$1")" = "$1" ] || refuse "$1 leads through a link, to $(realpath -m "$1"). $other"
    nearest=$1
    until [ -e "$nearest" ]; do nearest=$(dirname "$nearest"); done
    [ -d "$nearest" ] || refuse "$nearest is not a directory. $other"
    [ "$nearest" != "$1" ] || [ -z "$(ls -A "$1")" ] || refuse "the mount would hide the files in $1. $other"
    [ -z "$(findmnt --noheadings --mountpoint "$1")" ] || refuse "something is mounted on $1. $other"
    set -f
    for point in $(lines others "$FSTAB" | awk '$1 !~ /^#/ && $2 ~ /^\// { print $2 }') $(dataset_mount_points); do
        case $(realpath -m "$point")/ in
            "$1"/*) refuse "$FSTAB or a ZFS dataset has the mount point $point already. $other" ;;
        esac
    done
    set +f
    ! grep -qsxE "Where=$1(/.*)?" /etc/systemd/system/*mount ||
        refuse "a systemd unit mounts $1, or something under it. $other"
}

dataset_mount_points() {
    [ ! -d /proc/spl/kstat/zfs ] || zfs list -H -o mountpoint 2>/dev/null | grep '^/' || true
}

make_folder() {
    [ ! -d "$1" ] || return 0
    make_folder "$(dirname "$1")"
    mkdir "$1"
    new_folders="$1 $new_folders"
}

# rewrite FILE TEXT: in one step, so that a crash leaves the old file or the new one.
rewrite() {
    target=$(realpath -m "$1")
    case "$changed_files $new_files " in
        *" $target "*) ;;
        *) back_up "$target" ;;
    esac
    [ ! -e "$target" ] || cp -a "$target" "$target.raidsweep-new"
    printf '%s\n' "$2" >"$target.raidsweep-new"
    sync "$target.raidsweep-new"
    mv "$target.raidsweep-new" "$target"
}

back_up() {
    if [ -e "$1" ]; then
        cp -a "$1" "$1.$BACKUP"
        changed_files="$changed_files $1"
    else
        make_folder "$(dirname "$1")"
        new_files="$new_files $1"
    fi
}

remove_earlier_entries() {
    for file in $ENTRY_FILES; do
        grep -qsF "$COMMENT" "$file" || continue
        rest=$(lines others "$file")
        rewrite "$file" "$rest"
    done
    # A rule of the earlier stack must not act on the new one.
    ! has_udev || udevadm control --reload
}

# add_entry FILE LINE
add_entry() {
    comment=$(comment_for "$2") text=
    ! grep -qsxF "$comment" "$1" || return 0
    [ ! -e "$1" ] || text=$(cat "$1")
    rewrite "$1" "${text:+$text
}$comment
$2"
}

# add_to_fstab SOURCE MOUNT_POINT TYPE OPTIONS PASS: a device goes by its filesystem's UUID.
add_to_fstab() {
    source=$1
    if [ "$3" != zfs ]; then
        source=$(blkid --probe --output value --match-tag UUID "$1")
        source=UUID=${source:?}
    fi
    add_entry "$FSTAB" "$source $2 $3 $4 0 $5"
}

# The initramfs has a copy of mdadm.conf. With an old one, the array gets another name at boot.
refresh_initramfs() {
    after_restoring=refresh_initramfs
    if command -v update-initramfs >/dev/null; then
        update-initramfs -u
    elif command -v dracut >/dev/null; then
        dracut --force
    elif command -v mkinitcpio >/dev/null; then
        mkinitcpio --allpresets
    fi
}

restore_files() {
    unrestored=
    for file in $changed_files; do mv "$file.$BACKUP" "$file" || unrestored="$unrestored $file"; done
    for file in $new_files; do rm -f "$file" || unrestored="$unrestored $file"; done
    for file in $changed_files $new_files; do rm -f "$file.raidsweep-new"; done
    for folder in $new_folders; do rmdir "$folder"; done
    ! has_systemd || systemctl daemon-reload
    ! has_udev || udevadm control --reload
    ${after_restoring:-true} || unrestored="$unrestored the initramfs"
}

show_changed_files() {
    for file in $changed_files; do echo "Changed $file. The old one is $file.$BACKUP."; done
    for file in $new_files; do echo "Wrote $file."; done
}
