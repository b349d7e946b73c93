# What `make demo` runs. The disks are virtual, so it needs no root and erases nothing.
description: Chunk size and filesystem for a RAID6 of six modelled hard disks

devices:
  vm: {model: hdd, count: 6, size: 160M, bandwidth: 40M}

matrix:
  level: raid6
  chunk: [16K, 64K, 512K]
  filesystem: [ext3, xfs, reiserfs, jfs]
  zone: all

benchmark:
  size: 16M
  duration: 1500ms
  repeats: auto
  workloads:
    - {use: block_write, block: 1M}
    - {name: big_reads, pattern: random, read: 100%, block: 256K, depth: 8}
    - {name: big_writes, pattern: random, read: 0%, block: 256K, depth: 8}

goal: {block_write: 1, big_reads: 2, big_writes: 2}
tolerance: 10%                  # passes this short would take an hour to show the usual 3%
