//! Tests on disks of the kinds that servers have, in the guest that `boot` starts.
//!
//! | name | what it is |
//! | --- | --- |
//! | `4kn1` to `4kn3` | SCSI, 400M, sectors of 4K |
//! | `512e1` to `512e3` | SCSI, 400M, 700M and 1100M, sectors of 512 bytes on 4K |
//! | `huge1` to `huge3` | SCSI, 16 TB |
//! | `slow1` to `slow3` | SCSI, 100M, written at 1 MB/s |
//! | `burst1` to `burst3` | SCSI, 200M, written at 16 MB/s for three seconds and then at 2 MB/s |
//! | `dock1`, `dock2` | SCSI, 200M, with one serial number, as a USB dock shows its disks |
//! | `sata1` to `sata3` | SATA, 400M |
//! | `nvme1`, `nvme2` | two namespaces of one controller, 400M |
//! | `zoned1` | NVMe, 128M in host-managed zones |
//! | `dual1` to `dual3` | NVMe with two paths, 400M |
//! | `dual4` | the same, 64M, with a sector at 8M that cannot be written |
//!
//! The SCSI and SATA disks rotate, have a write cache that can be switched, and can be pulled.

mod counters;
mod drives;
mod limits;
mod machine;
mod ownership;
mod rig;
mod settings;
mod steadiness;
mod teardown;
