# NFS under several mount options. Nothing is formatted, and only raidsweep's own files are touched.
# For NFS against a local disk, drop the parameters and hooks, and list both directories.
devices:
  directory: /mnt/nfs

parameters:
  nconnect: [1, 8]
  size: [65536, 1048576]

hooks:
  before_trial:
    # Mounts of one server share their connections, so beside another one `nconnect` does nothing.
    - "if grep '^fileserver:' /proc/mounts; then echo 'unmount that first'; exit 1; fi"
    - >-
      mount -t nfs -o "nconnect=$RAIDSWEEP_PARAM_NCONNECT,rsize=$RAIDSWEEP_PARAM_SIZE,wsize=$RAIDSWEEP_PARAM_SIZE"
      fileserver:/export /mnt/nfs
  after_trial: umount /mnt/nfs

benchmark:
  size: 8G                      # over the server's RAM, or its cache is what is measured
  repeats: auto
  workloads: [block_write, block_read, sync_write, small_files]
