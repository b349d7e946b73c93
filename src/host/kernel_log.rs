//! What the kernel logs while a trial runs.

use std::{
    fs::File,
    io::{ErrorKind, Read, Seek, SeekFrom},
    os::unix::fs::OpenOptionsExt,
};

use nix::libc::O_NONBLOCK;

pub struct KernelLog(File);

impl KernelLog {
    pub fn from_now() -> std::io::Result<Self> {
        let mut log = File::options().read(true).custom_flags(O_NONBLOCK).open("/dev/kmsg")?;
        log.seek(SeekFrom::End(0))?;
        Ok(Self(log))
    }

    /// The messages since the last call.
    pub fn news(&mut self) -> Vec<String> {
        let mut messages = Vec::new();
        let mut record = [0; 8192];
        loop {
            match self.0.read(&mut record) {
                Ok(length @ 1..) => {
                    let record = String::from_utf8_lossy(&record[..length]);
                    let text = record.split_once(';').and_then(|(_, text)| text.lines().next());
                    messages.extend(text.map(str::to_owned));
                }
                // The ring overtook us; reading goes on from its oldest record.
                Err(error) if error.kind() == ErrorKind::BrokenPipe => {}
                _ => return messages,
            }
        }
    }
}
