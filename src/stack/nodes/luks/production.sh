# shellcheck shell=sh
# Encryption.

# check_luks KEY_FILE MAPPING...
check_luks() {
    need_at_boot "read $CRYPTTAB" systemd-cryptsetup systemd/system-generators/systemd-cryptsetup-generator \
        init.d/cryptdisks
    if has_systemd; then
        need_at_boot "read $CRYPTTAB" systemd-cryptsetup systemd/system-generators/systemd-cryptsetup-generator
    fi
    # The key of an earlier build is kept and used again, since a copy of it may be in a safe.
    if [ -e "$1" ] && { [ ! -s "$1" ] || ! lines ours "$CRYPTTAB" | grep -qF " $1 "; }; then
        refuse_name "the key file $1 exists"
    fi
    shift
    for mapping; do
        [ ! -e "/dev/mapper/$mapping" ] || refuse_name "/dev/mapper/$mapping exists"
        ! lines others "$CRYPTTAB" | grep -q "^[[:space:]]*${mapping}[[:space:]]" ||
            refuse_name "$CRYPTTAB has $mapping. Remove that line if its device is gone"
    done
}

make_key() {
    [ ! -e "$1" ] || return 0
    back_up "$1"
    (umask 077 && head -c 64 /dev/urandom >"$1")
    sync "$1"
}

# add_to_crypttab MAPPING DEVICE KEY_FILE
add_to_crypttab() {
    uuid=$(cryptsetup luksUUID "$2")
    add_entry "$CRYPTTAB" "$1 UUID=$uuid $3 luks,nofail"
}
