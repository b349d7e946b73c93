//! As much of the NBD protocol as QEMU needs to read, write and flush one image.

use std::{
    fs::File,
    io::{self, Read, Write},
    os::unix::fs::FileExt,
};

use nix::errno::Errno;

const SIMPLE_REPLY: u32 = 0x6744_6698;
const HAS_FLAGS: u16 = 1;
const SEND_FLUSH: u16 = 4;

pub enum Command {
    Read,
    Write,
    Flush,
}

/// A request that has been carried out, but not yet answered.
pub struct Served {
    pub command: Command,
    pub offset: u64,
    pub length: u64,
    pub reply: Vec<u8>,
}

fn take<const N: usize>(client: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    client.read_exact(&mut bytes)?;
    Ok(bytes)
}

/// Offered no features, a client can only ask for an export by its name.
pub fn greet(client: &mut (impl Read + Write), size: u64) -> io::Result<()> {
    client.write_all(b"NBDMAGICIHAVEOPT\0\0")?;
    let _flags_magic_and_option = take::<16>(client)?;
    let name = u32::from_be_bytes(take(client)?);
    io::copy(&mut client.take(name.into()), &mut io::sink())?;
    let flags = (HAS_FLAGS | SEND_FLUSH).to_be_bytes();
    client.write_all(&[&size.to_be_bytes()[..], &flags, &[0; 124]].concat())
}

/// Fails once the client has gone.
pub fn serve_next(client: &mut impl Read, image: &File) -> io::Result<Served> {
    let _magic_and_flags = take::<6>(client)?;
    let (kind, cookie) = (u16::from_be_bytes(take(client)?), take::<8>(client)?);
    let (offset, length) = (u64::from_be_bytes(take(client)?), u32::from_be_bytes(take(client)?));
    let mut data = vec![0; length as usize];
    let (command, outcome) = match kind {
        0 => (Command::Read, image.read_exact_at(&mut data, offset)),
        1 => {
            client.read_exact(&mut data)?;
            (Command::Write, image.write_all_at(&std::mem::take(&mut data), offset))
        }
        3 => (Command::Flush, Ok(())),
        _ => return Err(io::ErrorKind::ConnectionAborted.into()),
    };
    let (error, data) = if outcome.is_ok() { (0, &data[..]) } else { (Errno::EIO as u32, &[][..]) };
    let reply = [&SIMPLE_REPLY.to_be_bytes()[..], &error.to_be_bytes(), &cookie, data].concat();
    Ok(Served { command, offset, length: length.into(), reply })
}
