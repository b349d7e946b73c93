# ext3, xfs, reiserfs and jfs on one array. reiserfs is skipped from Linux 6.13 on.
devices:                        # claim them first: every trial erases them
  disks:
    - /dev/disk/by-id/ata-DISK_1
    - /dev/disk/by-id/ata-DISK_2
    - /dev/disk/by-id/ata-DISK_3
    - /dev/disk/by-id/ata-DISK_4

matrix:
  level: raid6
  chunk: 64K
  filesystem: [ext3, xfs, reiserfs, jfs]    # also: ext2, ext4, btrfs, f2fs
  member_size: 50G              # ext3's mkfs on whole disks takes very long

benchmark:
  repeats: auto
  workloads: [bonnie, small_files]
