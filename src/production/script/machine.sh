# shellcheck shell=sh
# What the machine must have, and its services.

check_tools() {
    for program in blkid blockdev findmnt flock lsblk wipefs; do
        need_program "$program" util-linux
    done
    need_program awk mawk
    need_program cmp diffutils
    need_program find findutils
    need_program gzip gzip
}

# need_program PROGRAM PACKAGE
need_program() {
    command -v "$1" >/dev/null || refuse "$1 is missing; install the package $2"
}

# if_exists FILE COMMAND...
if_exists() {
    [ -e "$1" ] || return 0
    shift
    "$@"
}

need_driver() {
    modprobe --dry-run --quiet "$1" 2>/dev/null || [ -d "/sys/module/$(echo "$1" | tr - _)" ] ||
        grep -qsw -e "$1" /proc/filesystems /sys/block/*/queue/scheduler ||
        refuse "the kernel $(uname -r) has no $1"
}

# need_at_boot JOB PACKAGE PATTERN...: one of these files, under /usr/lib, /lib or /etc.
need_at_boot() {
    job=$1 package=$2
    shift 2
    for pattern; do
        for file in /usr/lib/$pattern /lib/$pattern /etc/$pattern; do
            [ ! -e "$file" ] || return 0
        done
    done
    refuse "nothing here would $job at boot; install the package $package"
}

# refuse_name WHAT: something else has the name that this stack would take.
refuse_name() {
    refuse "$1. Give this stack another name with: raidsweep choose RESULTS --name NAME"
}

has_systemd() {
    [ -d /run/systemd/system ]
}

has_udev() {
    [ -e /run/udev/control ]
}

settle_udev() {
    ! has_udev || udevadm settle || true
}

# Makes systemd and udev read the new entries, and udev look at these devices anew.
reload_entries() {
    ! has_systemd || systemctl daemon-reload
    has_udev || return 0
    udevadm control --reload
    # Waiting on every block device would hang on those that send no event.
    udevadm trigger --action=change --settle "$@"
}

# Switches on the first of these systemd units that is installed, and prints its name.
switch_on() {
    has_systemd || return 1
    for unit; do
        systemctl cat "$unit" >/dev/null 2>&1 || continue
        systemctl enable --quiet --now "$unit" 2>/dev/null || continue
        echo "$unit"
        return
    done
    return 1
}

# report_scrubs CRON_FILE TIMER...: two schedules would scrub twice, so cron's own is left to it.
report_scrubs() {
    cron_file=$1
    shift
    if [ -e "$cron_file" ] && { command -v cron || command -v crond; } >/dev/null; then
        echo "Scrubs: on, by $cron_file."
    elif timer=$(switch_on "$@"); then
        echo "Scrubs: on, by $timer."
    else
        echo "Scrubs: OFF, since this machine has no schedule for them to switch on. Set up a monthly one."
    fi
}

# report_alerts SERVICE MAILER ADDRESS WHERE_TO_SET_THE_ADDRESS
report_alerts() {
    if ! switch_on "$1" >/dev/null; then
        echo "Failure alerts: OFF, since $1 is not installed or does not start."
    elif [ -z "$3" ]; then
        echo "Failure alerts: only in the system log, by $1. For mail, set $4."
    elif ! command -v "$2" >/dev/null; then
        echo "Failure alerts: only in the system log, by $1. It would mail $3, but $2 is not installed."
    else
        echo "Failure alerts: on. $1 mails $3; change that with $4."
    fi
}

check_tuned() {
    ! has_systemd || ! systemctl is-active --quiet tuned ||
        caution "tuned is running, and most of its profiles raise a read-ahead to 4M. Set readahead in its profile too"
}
