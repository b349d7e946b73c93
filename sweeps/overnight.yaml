# 576 configurations in one night: a search spends the time where the winner may be.
devices:                        # claim them first: every trial erases them
  disks:
    - /dev/disk/by-id/ata-DISK_1
    - /dev/disk/by-id/ata-DISK_2
    - /dev/disk/by-id/ata-DISK_3
    - /dev/disk/by-id/ata-DISK_4
    - /dev/disk/by-id/ata-DISK_5
    - /dev/disk/by-id/ata-DISK_6

matrix:
  level: raid6
  chunk: [16K, 32K, 64K, 128K, 256K, 512K]
  filesystem: [ext4, xfs]
  stride: [aligned, none]
  scheduler: [none, mq-deadline, bfq]
  stripe_cache_size: [256, 1024, 4096, 16384]
  group_thread_cnt: [0, 4]
  member_size: 50G

benchmark:
  workloads: [block_write, block_read, seeks]

budget: {time: 8h}
