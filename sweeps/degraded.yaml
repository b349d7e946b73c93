# The array's worst day: a disk missing, and a rebuild running. The report gives the rebuild rate.
devices:                        # claim them first: every trial erases them
  disks:
    - /dev/disk/by-id/ata-DISK_1
    - /dev/disk/by-id/ata-DISK_2
    - /dev/disk/by-id/ata-DISK_3
    - /dev/disk/by-id/ata-DISK_4

matrix:
  level: [raid6, raid10]
  filesystem: xfs
  state: [healthy, degraded, rebuilding]
  sync_speed_min: [default, 50000]    # KiB/s that a rebuild keeps up against the workload
  member_size: 20G              # each trial syncs this much, and a rebuild must outlast a workload

benchmark:
  duration: 20s
  repeats: auto
  workloads:
    - {name: stream, pattern: sequential, read: 100%, direct: true}
    - {name: db, pattern: random, read: 70%, block: 8K, depth: 16}
