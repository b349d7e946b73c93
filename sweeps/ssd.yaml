# An SSD fresh and filled. Each of the two conditions gets its own verdict.
devices:                        # claim them first: every trial erases them
  disks:
    - /dev/disk/by-id/nvme-SSD_1

matrix:
  filesystem: [ext4, xfs, f2fs]
  precondition: [discard, fill] # each fill writes the whole drive once, which wears it

benchmark:
  duration: 60s                 # long enough to use up the drive's fast cache
  repeats: auto
  workloads:
    - block_write
    - {name: writes, pattern: random, read: 0%, block: 4K, depth: 32}
    - {name: reads, pattern: random, read: 100%, block: 4K, depth: 32}
