# shellcheck shell=sh
# The order of the work: check everything, show the plan, ask, build, and undo on a failure.

main() {
    dry_run=false ask=true only_shows=false named=
    for word; do
        shift
        case $word in
            -n | --dry-run) dry_run=true ;;
            -y | --yes) ask=false ;;
            --fast) named=${named:-0} ;;
            -h | --help) usage && exit ;;
            -*) misuse "$word is no option" ;;
            *) set -- "$@" "$word" && named=${named:+$((named + 1))} ;;
        esac
    done
    named=${named:-0}
    [ "$named" -eq "$FAST_COUNT" ] || misuse "this stack takes $FAST_COUNT after --fast, and $named were named"
    [ $(($# - named)) -eq "$COUNT" ] || misuse "this stack takes $COUNT disks, and $(($# - named)) were named"
    [ "$(id -u)" -eq 0 ] || refuse "this needs root, also to check the disks; use sudo"
    export PATH="$PATH:/usr/sbin:/sbin" LC_ALL=C LVM_SUPPRESS_FD_WARNINGS=1
    # Otherwise LVM waits for device nodes that nobody makes.
    has_udev || export DM_DISABLE_UDEV=1
    umask 022
    for given; do
        shift
        [ -b "$given" ] || refuse "$given is not a block device"
        set -- "$@" "$(realpath "$given")"
    done
    member_disks=$(printf '%s\n' "$@" | head -n "$COUNT" | xargs)
    fast_disks=$(printf '%s\n' "$@" | tail -n "$FAST_COUNT" | xargs)

    check_tools
    exec 9>/run/raidsweep.build.lock
    flock --nonblock 9 || refuse "another build.sh is running"
    check_all "$@"
    show_plan "$@"
    # shellcheck disable=SC2086 # The names of device nodes hold no spaces.
    compare_disks $member_disks && { [ -z "$fast_disks" ] || compare_disks $fast_disks; }
    if $dry_run; then
        echo "Every check passed. This was a dry run, so nothing was written."
        exit
    fi
    if $ask && [ -t 0 ]; then
        printf 'Erase these disks, and build it? Type yes: ' >&2
        read -r answer || answer=
        [ "$answer" = yes ] || refuse "the answer was not yes"
        # The question may have stood for hours.
        check_all "$@"
    fi

    # shellcheck disable=SC2064 # The names of device nodes hold nothing that a shell acts on.
    trap "undo $*" EXIT
    trap 'exit 130' INT TERM HUP PIPE
    give_up_claims "$@"
    remove_earlier_entries
    build "$@"
    sync
    trap - EXIT INT TERM HUP PIPE

    # From here on the stack stands, whatever else fails.
    set +e
    show_result
}

usage() {
    describe
    echo
    fast=$(seq -s ' ' -f FAST%g "$FAST_COUNT")
    echo "usage: sudo sh build.sh [--dry-run] [--yes] $(seq -s ' ' -f DISK%g "$COUNT")${fast:+ --fast $fast}"
    echo "  --dry-run  check everything and show the commands, but write nothing"
    echo "  --yes      do not ask. Without a terminal it never asks"
}

misuse() {
    echo "build.sh: $1." >&2
    usage >&2
    exit 2
}

refuse() {
    printf 'build.sh: %s. Nothing was written.\n' "$1" >&2
    exit 3
}

caution() {
    printf 'Warning: %s.\n' "$1" >&2
}

check_all() {
    settle_udev
    check_entries
    check_stack
    check_disks "$@"
}

show_plan() {
    describe
    printf '\nIt erases these disks:\n'
    lsblk --nodeps --output PATH,SIZE,MODEL,SERIAL "$@" | sed 's/^/  /'
    printf '\nIt takes these steps:\n'
    only_shows=true
    build "$@"
    only_shows=false
    echo
}

# Takes one step of the build, or only shows it.
run() {
    if $only_shows; then
        printf '  %s\n' "$*"
    else
        step=$*
        printf '+ %s\n' "$step"
        "$@" 9>&-
    fi
}

# Every name was free before the build, so whatever bears one now is this script's own work.
undo() {
    status=$?
    trap '' INT TERM HUP PIPE
    set +e
    printf 'build.sh: it stopped at "%s". Undoing its work.\n' "${step:-the start}" >&2
    settle_udev
    take_down "$@" >/dev/null 2>&1
    restore_files
    left=
    for disk; do
        clear_disk "$disk" || left="$left $disk"
    done
    [ -z "$left" ] || echo "build.sh: something still holds$left. See lsblk, take it down, and" \
        "clear the disks with raidsweep claim." >&2
    [ -z "$unrestored" ] || echo "build.sh: it could not restore$unrestored. See to that before" \
        "the next boot. The backups end in .$BACKUP" >&2
    [ -n "$left$unrestored" ] ||
        echo "build.sh: all is undone, and the disks are blank. Mend the cause, and run it again." >&2
    [ "$status" -eq 130 ] || status=1
    exit "$status"
}

show_result() {
    if [ -n "$MOUNT" ]; then
        space=$(df --si --output=avail "$MOUNT" | tail -n 1 | tr -d ' ')
        printf '\nBuilt %s. It is mounted on %s, with %sB free.\n' "$STACK" "$MOUNT" "$space"
    else
        printf '\nBuilt %s. It is %s.\n' "$STACK" "$PLACE"
    fi
    look_after
    show_changed_files
    has_systemd || echo "systemd is not running here, so see to it that the stack is opened at boot."
    case $PLACE in /dev/zvol/* | "$MOUNT") ;; *) return ;; esac
    echo "Check it now, and again after the next reboot:
  sudo raidsweep verify $(dirname "$(realpath "$0")") $PLACE"
}
