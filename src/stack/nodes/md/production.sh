# shellcheck shell=sh
# md arrays.

# check_array_name /dev/md/NAME: a stopped array has its name on its members, or in mdadm.conf.
check_array_name() {
    name=${1##*/}
    [ ! -e "$1" ] || refuse_name "the array $1 exists"
    member=$(blkid --cache-file /dev/null --match-token TYPE=linux_raid_member |
        grep -E " LABEL=\"([^\"]*:)?$name\"" | cut -d: -f1 | head -n 1)
    [ -z "$member" ] || refuse_name "$member belongs to an array named $name"
    if mdadm_conf | grep -qiE "^ARRAY +$name |^ARRAY .*(/dev/md/|name=\"?([^ ]*:)?)$name\"? "; then
        refuse_name "$MDADM_CONF has an array named $name. Remove that line if the array is gone"
    fi
}

# Others' entries, each on one line.
mdadm_conf() {
    for file in "$MDADM_CONF" "$MDADM_CONF".d/*.conf; do lines others "$file"; done | sed 's/#.*//' |
        awk 'NF { printf "%s", /^[ \t]/ ? "" : "\n"; $1 = $1; printf "%s ", $0 } END { print "" }'
}

check_md_at_boot() {
    need_at_boot "assemble the array" mdadm 'udev/rules.d/*md-raid-assembly.rules' init.d/mdadm-raid
    devices=$(mdadm_conf | grep -i '^DEV' || true)
    case $devices in
        '' | *' partitions '*) ;;
        *) refuse "a DEVICE line in $MDADM_CONF limits what is assembled at boot. Add the word partitions to it" ;;
    esac
    # The initramfs looks for arrays by itself only while mdadm.conf lists none.
    if ! mdadm_conf | grep -qi '^ARRAY' &&
        lsblk --inverse --noheadings --output TYPE "$(findmnt --noheadings --nofsroot --output SOURCE /)" 2>/dev/null |
        grep -q raid; then
        refuse "the root filesystem is on an array that $MDADM_CONF does not list, and might not be found once it lists another. Add it with: mdadm --detail --scan >>$MDADM_CONF"
    fi
    if printf '6.19\n%s\n' "$(uname -r)" | sort --version-sort --check=quiet; then
        caution "a kernel before 6.19 cannot assemble an array that this one makes"
    fi
}

# On a busy machine mdadm stops waiting before udev has made the link.
await_array() {
    [ -e "$1" ] || settle_udev
}

array_uuid() {
    mdadm --detail --export "$1" | sed -n 's/^MD_UUID=//p'
}

add_to_mdadm_conf() {
    for array; do
        uuid=$(array_uuid "$array")
        add_entry "$MDADM_CONF" "ARRAY $array metadata=1.2 UUID=${uuid:?}"
    done
}

stop_array() {
    [ -e "$1" ] || return 0
    wipefs --all "$1"
    settle_udev
    mdadm --stop "$1"
    settle_udev
    # Where there is no udev, mdadm leaves its link behind.
    [ -e "$(sysfs "$1")/md/level" ] || rm -f "$1"
}

look_after_arrays() {
    minutes=0
    # md needs some seconds to learn its pace.
    ! grep -q finish= /proc/mdstat || sleep 5
    for array; do
        node=$(realpath "$array")
        minutes=$(sed -n "/^${node##*/} /,/^ *\$/s/.*finish=\([0-9.]*\)min.*/\1/p" /proc/mdstat |
            awk -v most="$minutes" '$1 + 0.1 > most { most = $1 + 0.1 } END { print most }')
    done
    awk -v minutes="$minutes" 'BEGIN {
        if (minutes == 0) { print "First sync: done."; exit }
        time = minutes < 90 ? sprintf("%.0f min", minutes + 0.5) : sprintf("%.1f h", minutes / 60)
        print "First sync: about " time " at its present pace, and longer on hard disks or under load;"
        print "  /proc/mdstat follows it. The array can be used meanwhile, but is not yet fully redundant."
    }'
    report_scrubs /etc/cron.d/mdadm mdcheck_start.timer raid-check.timer
    # A check that has not ended within its hours goes on by this one.
    switch_on mdcheck_continue.timer >/dev/null
    report_alerts mdmonitor.service sendmail "$(mdadm_conf | awk 'toupper($1) == "MAILADDR" { print $2; exit }')" \
        "MAILADDR in $MDADM_CONF"
}
