# I/O schedulers and queue lengths, under a load that mixes reads and writes.
devices:                        # claim them first: every trial erases them
  disks:
    - /dev/disk/by-id/ata-DISK_1
    - /dev/disk/by-id/ata-DISK_2
    - /dev/disk/by-id/ata-DISK_3
    - /dev/disk/by-id/ata-DISK_4

matrix:
  level: raid10
  filesystem: xfs
  scheduler: [none, mq-deadline, kyber, bfq]
  nr_requests: [default, 32]

benchmark:
  repeats: auto
  workloads:
    - {name: streams, use: block_read, jobs: 4}
    - {name: db, pattern: random, read: 70%, block: 8K, depth: 16, jobs: 2}

goal: {streams: 1, db: 1, db.p99: 1}    # a scheduler trades rate for latency
baseline: {scheduler: mq-deadline}
