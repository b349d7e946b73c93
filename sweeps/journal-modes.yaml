# What barriers and journal modes cost. The report warns where speed is bought with safety.
devices:                        # claim them first: every trial erases them
  disks:
    - /dev/disk/by-id/ata-DISK_1
    - /dev/disk/by-id/ata-DISK_2

matrix:
  level: raid1
  filesystem: [ext3, ext4, xfs]
  mount_options:                # xfs has no such switches any more, and runs as it is
    ext3: [defaults, barrier=0, data=writeback, data=journal]
    ext4: [defaults, barrier=0, data=writeback, data=journal]
  member_size: 50G

benchmark:
  repeats: auto
  workloads:
    - block_write
    - small_files
    - {name: commits, pattern: sequential, read: 0%, block: 8K, fsync: each}

baseline: {filesystem: ext4}
