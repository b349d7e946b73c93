# Will two SSDs help virtual machines on hard disks, and in which role? Each tier is ranked against
# the same stack without it. As it stands it runs in a guest, once scripts/build-zfs has given that
# OpenZFS. For your own disks write `devices: {disks: [...], fast: [...]}`, and leave `size` out.
devices:
  vm: {model: hdd, count: 4, size: 1G, memory: 1G, fast: {count: 2, size: 512M, iops: 5000}}

matrix:
  level: raid6
  filesystem: [xfs, zfs]
  tier:
    xfs: [none, bcache, lvmcache, writecache, md_journal, log]
    zfs: [none, log, special, l2arc]
  tier_mode: writeback
  tier_share: 25% # your SSD's size over that of the data in use

benchmark:
  size: 512M
  duration: 5s
  repeats: auto
  max_repeats: 3
  workloads:
    - name: guests
      pattern: random
      read: 70%
      block: 64K
      depth: 16
      hot: {data: 10%, requests: 90%}
    - {name: journals, pattern: sequential, read: 0%, block: 8K, direct: true, fsync: each}

goal: {guests: 2, journals: 1}
tolerance: 10%

assume:
  disks: {price: 280}
  fast: {price: 150, endurance: 1400TB}
  writes_per_day: 500GB
