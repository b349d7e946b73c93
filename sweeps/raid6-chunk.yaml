# Which chunk size for a RAID6? Large chunks favour large reads, and small ones full-stripe writes.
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
  chunk: [16K, 64K, 256K, 512K, 1M]
  filesystem: xfs
  read_ahead: 8M                # its default would follow the chunk size

benchmark:
  size: 8G
  duration: 30s
  repeats: auto
  workloads:
    - block_write
    - block_read
    - {name: big_reads, pattern: random, read: 100%, block: 256K, depth: 8}
    - {name: big_writes, pattern: random, read: 0%, block: 256K, depth: 8}
    - {name: db, pattern: random, read: 70%, block: 8K, depth: 16}

goal: {block_write: 2, block_read: 2, big_reads: 1, big_writes: 1, db: 1}   # weigh your own load
