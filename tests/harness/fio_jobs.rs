//! Three unlike loads for fio, to be recorded and played back.

pub const COMMON: &str =
    "--direct=1 --rw=randrw --norandommap --randrepeat=0 --time_based --thread";

pub const JOBS: [(&str, &str); 3] = [
    ("reads", "--rwmixread=90 --bs=128k --ioengine=libaio --iodepth=8"),
    ("commits", "--rwmixread=20 --bs=64k --fdatasync=4"),
    ("mixed", "--bssplit=4k/50:64k/30:256k/20 --percentage_random=40 --fdatasync=16 --numjobs=2"),
];
