    # Queries and checkpoints scatter pages, many at once. PostgreSQL's are 8K, and InnoDB's 16K.
    - {name: pages, pattern: random, read: 70%, block: 8K, depth: 16}
    # Each commit waits until its piece of the log is on the disks.
    - {name: commits, pattern: sequential, read: 0%, block: 8K, direct: true, fsync: each}
    # Reports and dumps read whole tables.
    - {name: scans, use: block_read, block: 1M}

goal:                           # what matters, as weights
  pages: 5
  commits: 4
  scans: 1
