# A RAID controller's write cache, switched by its vendor's tool. Read the hooks: they run as root.
devices:                        # claim them first: every trial erases them
  disks:
    - /dev/disk/by-id/scsi-VOLUME_1

matrix:
  filesystem: [ext4, xfs]

parameters:
  cache: [wt, wb]               # write-through and write-back; hooks get $RAIDSWEEP_PARAM_CACHE

hooks:                          # put in your own controller and volume
  before_trial: storcli64 /c0/v1 set wrcache="$RAIDSWEEP_PARAM_CACHE"
  after_trial: storcli64 /c0/v1 set wrcache=wt

benchmark:
  size: 16G                     # well over the controller's memory
  repeats: auto
  workloads: [block_write, sync_write, small_files]
