# NFS against a local disk. Nothing is formatted, and only raidsweep's own files are touched.
devices:
  directory: [/srv/local, /mnt/nfs]

benchmark:
  size: 8G                      # over the server's RAM, or its cache is what is measured
  repeats: auto
  workloads: [block_write, block_read, sync_write, small_files]
