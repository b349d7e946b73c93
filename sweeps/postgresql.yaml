# Which level, chunk and filesystem give PostgreSQL the most transactions, by its own pgbench.
# It needs the package postgresql. Each trial makes a cluster of its own, which listens only on a
# socket in the test directory, so a server that is already on this machine is left alone.
devices:                        # claim them first: every trial erases them
  disks:
    - /dev/disk/by-id/ata-DISK_1
    - /dev/disk/by-id/ata-DISK_2
    - /dev/disk/by-id/ata-DISK_3
    - /dev/disk/by-id/ata-DISK_4

matrix:
  level: [raid10, raid6]
  chunk: [64K, 512K]
  filesystem: [ext4, xfs]

benchmark:
  repeats: auto
  workloads:
    - name: pg
      user: postgres
      prepare:
        - $(pg_config --bindir)/initdb --no-sync -D pg
        # Your own settings go here too.
        - printf "listen_addresses = ''\nunix_socket_directories = '$PWD'\n" >>pg/postgresql.conf
        - $(pg_config --bindir)/pg_ctl -D pg -l pg.log -w start
        # Each unit of scale is 15M. Make it as large as your database, or reads will come from RAM.
        - $(pg_config --bindir)/pgbench -h "$PWD" --initialize --quiet --scale=200 postgres
        - $(pg_config --bindir)/psql -h "$PWD" -c checkpoint postgres
      # Long enough for a checkpoint, which comes every five minutes.
      command: $(pg_config --bindir)/pgbench -h "$PWD" --client=16 --jobs=2 --time=360 postgres
      cleanup: $(pg_config --bindir)/pg_ctl -D pg -m immediate stop
      duration: 8m              # with its preparation, for the plan's estimate
      metric: '^tps = ([0-9.]+)'
      metrics:                  # as `pg.latency` in a goal or a rule
        latency: {match: '^latency average = ([0-9.]+)', unit: ms, better: lower}
