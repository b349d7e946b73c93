# One disk, RAID1 and LVM, with one stream and with two at once.
devices:                        # claim them first: every trial erases them
  disks:
    - /dev/disk/by-id/ata-DISK_1
    - /dev/disk/by-id/ata-DISK_2

matrix:
  level: [none, raid1]
  lvm:
    none: [none, linear, striped]
    raid1: [none, linear]
  chunk: 64K                    # the stripe size of striped LVM
  filesystem: ext4
  member_size: 50G

benchmark:
  repeats: auto
  workloads:
    - {name: write, use: block_write, jobs: [1, 2]}
    - {name: read, use: block_read, jobs: [1, 2]}
