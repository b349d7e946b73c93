    # Several clients fetch and save large files at once.
    - {name: downloads, use: block_read, block: 1M, jobs: 4}
    - {name: uploads, use: block_write, block: 1M, jobs: 2}
    # Documents are small, and NFS syncs each as it is closed.
    - {name: documents, use: small_files, block: 256K, jobs: 4}
    # Opening a folder looks at every file in it.
    - {name: browsing, use: seq_stat}

goal:                           # what matters, as weights
  downloads: 4
  uploads: 2
  documents: 2
  browsing: 2
