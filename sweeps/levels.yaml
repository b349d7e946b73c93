# RAID levels side by side. The report shows usable space and failures survived beside speed.
devices:                        # claim them first: every trial erases them
  disks:
    - /dev/disk/by-id/ata-DISK_1
    - /dev/disk/by-id/ata-DISK_2
    - /dev/disk/by-id/ata-DISK_3
    - /dev/disk/by-id/ata-DISK_4

matrix:
  level: [raid0, raid1, raid5, raid6, raid10]
  layout:
    raid10: [n2, f2, o2]
  filesystem: xfs

benchmark:
  repeats: auto
  workloads:
    - block_write
    - block_read
    - {name: db, pattern: random, read: 70%, block: 8K, depth: 16}

baseline: {level: raid6}
