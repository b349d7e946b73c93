//! `model: hdd`: serves an image to QEMU, and holds each reply back as long as a hard disk would.

mod mechanism;
mod nbd;

use std::{
    fs::File,
    io::{self, Write},
    os::unix::{
        fs::OpenOptionsExt,
        net::{UnixListener, UnixStream},
    },
    sync::mpsc::{self, Receiver},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use mechanism::{Access, Mechanism};
use nbd::{Command, Served};

use crate::{model::Size, sweep::HardDisk};

/// Serves the first client of the returned socket, which has no name but this descriptor's.
pub fn spin_up(disk: HardDisk, image: File) -> Result<File> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("disk");
    let listener = UnixListener::bind(&path).context("cannot create a virtual disk's socket")?;
    let socket = File::options().read(true).custom_flags(nix::libc::O_PATH).open(path)?;
    // An error closes the connection, which the guest sees as a failed disk.
    thread::spawn(move || listen(&listener, disk, &image));
    Ok(socket)
}

fn listen(listener: &UnixListener, disk: HardDisk, image: &File) -> io::Result<()> {
    let (mut client, size) = (listener.accept()?.0, image.metadata()?.len());
    nbd::greet(&mut client, size)?;
    let (sender, requests) = mpsc::channel();
    let (replies, spun_up) = (client.try_clone()?, Instant::now());
    thread::spawn(move || answer(Mechanism::new(disk, Size(size)), spun_up, &requests, replies));
    loop {
        let served = nbd::serve_next(&mut client, image)?;
        sender.send((served, spun_up.elapsed())).map_err(io::Error::other)?;
    }
}

fn answer(
    mut mechanism: Mechanism,
    spun_up: Instant,
    requests: &Receiver<(Served, Duration)>,
    mut client: UnixStream,
) -> Result<()> {
    let (mut queue, mut replies) = (Vec::new(), Vec::new());
    loop {
        let awaited = queue.is_empty().then(|| requests.recv()).transpose()?;
        for (served, arrival) in awaited.into_iter().chain(requests.try_iter()) {
            let Served { command, offset, length, reply } = served;
            if matches!(command, Command::Flush) {
                mechanism.flush();
                client.write_all(&reply)?;
            } else {
                let writes = matches!(command, Command::Write);
                queue.push(Access { writes, offset, length, arrival: arrival.as_secs_f64() });
                replies.push(reply);
            }
        }
        if let Some(next) = mechanism.choose(&queue) {
            let done = Duration::try_from_secs_f64(mechanism.serve(queue.remove(next)))?;
            thread::sleep(done.saturating_sub(spun_up.elapsed()));
            client.write_all(&replies.remove(next))?;
        }
    }
}
