# Chunk size by stride on a RAID5: does it pay to tell the filesystem about the stripes?
devices:                        # claim them first: every trial erases them
  disks:
    - /dev/disk/by-id/ata-DISK_1
    - /dev/disk/by-id/ata-DISK_2
    - /dev/disk/by-id/ata-DISK_3
    - /dev/disk/by-id/ata-DISK_4

matrix:
  level: raid5
  chunk: [32K, 128K, 512K]
  filesystem: ext4
  stride: [aligned, none, 16]   # from the chunk; no stripe at all; 16 blocks whatever the chunk
  member_size: 50G

benchmark:
  repeats: auto
  workloads: [block_write, rewrite, block_read, seeks]
