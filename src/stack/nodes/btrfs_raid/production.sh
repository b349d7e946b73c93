# shellcheck shell=sh
# btrfs's own RAID.

look_after_btrfs() {
    report_scrubs '' "btrfs-scrub@$(systemd-escape --path "$1" 2>/dev/null).timer"
    echo "Failure alerts: OFF, since btrfs has no monitor. Have yours run: btrfs device stats --check $1"
}
