# Which filesystem is fastest when new, and which once it is full and has been churned?
# As it stands it runs in a guest. For your own disks write `devices: {disks: [...]}`, a `level`,
# a `size` of some gigabytes, and a `member_size` that `plan` finds affordable.
devices:
  vm: {model: hdd, count: 1, size: 1G}

matrix:
  filesystem: [ext4, xfs, btrfs]
  fullness: [0%, 80%]
  age: [fresh, aged]

exclude: [{fullness: 0%, age: aged}, {fullness: 80%, age: fresh}]

benchmark:
  size: 64M
  duration: 5s
  repeats: 2
  workloads:
    - {name: backup, use: block_write, block: 1M}
    - {name: restore, use: block_read, block: 1M}
    - {name: db, pattern: random, read: 70%, block: 16K, depth: 4}

tolerance: 10%
