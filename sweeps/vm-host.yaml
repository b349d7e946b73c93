# Where should virtual machines keep their disks: in a zvol, in a file on a dataset, in a thin volume,
# or in a file on xfs? The outlook shows what small blocks cost in space on raidz2 and draid2.
# As it stands it runs in a guest, once scripts/build-zfs has given that OpenZFS. For your own
# disks write `devices: {disks: [...]}`, and leave `size` out.
devices:
  vm: {model: hdd, count: 8, size: 1G, memory: 1G}

matrix:
  filesystem: [zvol, zfs, none, xfs]
  level: {zvol: [raid10, raidz2, draid2], zfs: [raid10, raidz2], none: raid10, xfs: raid10}
  lvm: {none: thin}
  recordsize: {zvol: [16K, 64K], zfs: 64K}
  data_disks: 4

benchmark:
  size: 128M
  duration: 5s
  repeats: auto
  max_repeats: 3
  workloads:
    - {name: guests, pattern: random, read: 60%, block: 16K, depth: 32}
    - {name: journals, pattern: random, read: 0%, block: 4K, jobs: 4, fsync: each}
    - rebuild

goal: {guests: 2, journals: 1}
tolerance: 10%
