# shellcheck shell=sh
# LVM.

check_volume_group() {
    need_at_boot "activate the volume" lvm2 'udev/rules.d/69-*lvm*.rules' init.d/lvm2
    [ ! -e "/dev/$1" ] || refuse_name "/dev/$1 exists"
    ! vgs --noheadings --options vg_name 2>/dev/null | grep -qx " *$1 *" ||
        refuse_name "the volume group $1 exists"
    if lvmconfig activation/volume_list >/dev/null 2>&1 ||
        lvmconfig activation/auto_activation_volume_list >/dev/null 2>&1; then
        caution "lvm.conf lists the volumes that may be activated, so $1 must be among them"
    fi
}

size_of_volume() {
    size=$(lvs --noheadings --units k --options lv_size "$1" 2>/dev/null) || size=SIZE
    echo "${size##* }"
}

# Debian's initramfs activates every volume, and one whose driver it lacks is not tried again later.
add_to_initramfs() {
    [ -e /etc/initramfs-tools/modules ] || return 0
    add_entry /etc/initramfs-tools/modules "$1"
    refresh_initramfs
}
