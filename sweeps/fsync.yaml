# What fsync costs at each block size, on one disk or one hardware RAID volume.
devices:                        # claim them first: every trial erases them
  disks:
    - /dev/disk/by-id/ata-DISK_1

matrix:
  level: none
  filesystem: [ext4, xfs, btrfs]
  write_cache: [on, off]        # the drive's own; skipped where Linux cannot switch it

benchmark:
  repeats: auto
  workloads:
    - {name: file, use: sync_write, block: [512B, 4K, 64K, 1M]}     # one fsync at the end
    - {name: commit, pattern: sequential, read: 0%, block: [4K, 64K], fsync: each}
