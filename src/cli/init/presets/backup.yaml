    # A few clients stream at once, and must be done by morning.
    - {name: backups, use: block_write, block: 1M, jobs: 4}
    # A restore is one stream, with someone waiting for it.
    - {name: restore, use: block_read, block: 1M}
    # Expiring a backup deletes files by the thousand.
    - {name: pruning, use: random_delete}

goal:                           # what matters, as weights
  backups: 6
  restore: 3
  pruning: 1
