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
    zfs*--rw=rand*)
        block=$(echo "$*" | sed 's/.*--bs=\([0-9]*\)k.*/\1/')
        reads=$(echo "$*" | sed 's/.*--rwmixread=\([0-9]*\).*/\1/')
        shuf -i 0-$(($(stat --format=%s ../../peer) / 131072 - 1)) |
            awk -v n="$processes" -v bytes=$((block * 1024)) -v reads="$reads" '
            { list = "/run/list" NR % n }
            NR <= n { print "fio version 2 iolog\n../../peer add\n../../peer open" >list }
            { print "../../peer", rand() * 100 < reads ? "read" : "write", $1 * 131072, bytes >list }'
        set -- "$@" --time_based=0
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
