    # Each message is a small file, synced before it is accepted.
    - {name: delivery, use: small_files, block: 64K, jobs: 8}
    # Opening a mailbox looks at its messages, in no order.
    - {name: mailboxes, use: random_stat}
    # Indexes are read and changed in place.
    - {name: indexes, pattern: random, read: 70%, block: 4K, depth: 8}

goal:                           # what matters, as weights
  delivery: 5
  mailboxes: 2
  indexes: 3
