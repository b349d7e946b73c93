#!/bin/sh
# peer.sh PROCESSES OPTION...: runs fio, and prints its bytes a second with the final sync counted.
set -e
processes=$1
shift
set -- --refill_buffers --fadvise_hint=random --group_reporting --output-format=terse "$@"
case $* in *--rw=rand*) ;; *) set -- "$@" --fadvise_hint=0 ;; esac
pool=$(findmnt --noheadings --types zfs --output SOURCE --target . || true)

# ZFS would serve a record from memory the second time, so each process is dealt records of its own.
case ${pool:+zfs}$* in
    zfs*--rwmixread*)
        bytes=$(echo "$*" | sed 's/.*--bs=\([0-9]*[km]\).*/\U\1/' | numfmt --from=iec)
        reads=$(echo "$*" | sed 's/.*--rwmixread=\([0-9]*\).*/\1/')
        file=$(echo "$*" | sed 's/.*--filename=\([^ ]*\).*/\1/')
        step=$((bytes > 131072 ? bytes : 131072))
        case $* in *--rw=rand*) order=shuf ;; *) order='cat' ;; esac
        seq 0 $(($(stat --format=%s "$file") / step - 1)) | $order |
            awk -v n="$processes" -v file="$file" -v step=$step -v bytes="$bytes" -v reads="$reads" '
            { list = "/run/list" NR % n; turn = int((NR - 1) / n) + NR % n }
            NR <= n { print "fio version 2 iolog\n" file " add\n" file " open" >list }
            { is_read = int((turn + 1) * reads / 100) > int(turn * reads / 100) }
            { print file, is_read ? "read" : "write", $1 * step, bytes >list }'
        set -- "$@" --time_based=0 --offset_increment=0
        for process in $(seq 0 $((processes - 1))); do
            set -- "$@" --name=peer --read_iolog="/run/list$process"
        done
        ;;
    *) set -- "$@" --name=peer --numjobs="$processes" ;;
esac

# On ZFS an fsync only writes a log, so the pool is synced instead, as raidsweep does.
drains=false
case $* in
    *--sync=* | *--rw=read*) ;;
    *) if [ -n "$pool" ]; then drains=true; else set -- --end_fsync=1 "$@"; fi ;;
esac
result=$(fio "$@" | grep '^3;')
start=$(date +%s.%N)
! $drains || zpool sync "$pool"
end=$(date +%s.%N)
$drains || end=$start
echo "$result" | awk -F';' -v start="$start" -v end="$end" \
    '{ print ($6 + $47) * 1024 / (($9 > $50 ? $9 : $50) / 1000 + end - start) }'
