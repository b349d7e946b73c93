    # Many guests' requests blend into one deep, random stream.
    - {name: guests, pattern: random, read: 60%, block: 16K, depth: 32}
    # Their journals each wait for the disks.
    - {name: journals, pattern: random, read: 0%, block: 4K, jobs: 4, fsync: each}
    # Cloning and migrating move images in large pieces.
    - {name: clones, pattern: sequential, read: 50%, block: 1M, depth: 4, direct: true}

goal:                           # what matters, as weights
  guests: 6
  journals: 3
  clones: 1
