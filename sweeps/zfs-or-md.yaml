# raidz2, or md RAID6 with xfs? Six disks, built five ways, under a backup and a database.
# As it stands it runs in a guest, once scripts/build-zfs has given that OpenZFS. For your own
# disks write `devices: {disks: [...]}`, and leave `size` out.
devices:
  vm: {count: 6, size: 1G, iops: 100, bandwidth: 10M}

matrix:
  filesystem: [xfs, zfs, btrfs]
  level: {xfs: raid6, zfs: raid6, btrfs: raid10} # with zfs, raid6 is raidz2
  raid_by: {btrfs: filesystem}
  recordsize: [16K, 128K]
  ashift: 12

include:
  - {filesystem: zfs, level: raid10, recordsize: 16K} # striped mirrors

benchmark:
  size: 64M
  duration: 5s
  repeats: auto
  max_repeats: 4
  workloads:
    - {name: backup, use: block_write, block: 1M}
    - {name: restore, use: block_read, block: 1M}
    - {name: db, pattern: random, read: 100%, block: 16K, depth: 16}

tolerance: 10%
