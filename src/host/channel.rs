//! Talks with a child in lines of JSON.

use std::{
    io::{self, BufRead, BufReader, PipeWriter, Write},
    path::Path,
    sync::mpsc::{self, Receiver, RecvTimeoutError},
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use serde::{Serialize, de::DeserializeOwned};

use super::{Program, program, signals};

/// The child is killed when this is dropped.
pub struct ChildChannel {
    child: duct::Handle,
    input: PipeWriter,
    lines: Receiver<String>,
}

pub enum Heard<T> {
    Message(T),
    Silence,
    HungUp,
}

impl ChildChannel {
    /// The child's complaints go to the file `stderr`, or else where ours go.
    pub fn start(program: &Program, stderr: Option<&Path>) -> Result<Self> {
        let (their_input, input) = io::pipe()?;
        let (output, their_output) = io::pipe()?;
        let mut expression =
            program.expression()?.stdin_file(their_input).stdout_file(their_output);
        if let Some(path) = stderr {
            expression = expression.stderr_path(path);
        }
        let child = expression.start().with_context(|| format!("cannot start `{program}`"))?;
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || {
            let mut lines = BufReader::new(output).split(b'\n').map_while(Result::ok);
            lines.try_for_each(|line| sender.send(String::from_utf8_lossy(&line).into_owned()))
        });
        Ok(Self { child, input, lines })
    }

    pub fn say(&mut self, message: &impl Serialize) -> Result<()> {
        send(&mut self.input, message)
    }

    pub fn hear_line(&self, patience: Duration) -> Result<Heard<String>> {
        let start = Instant::now();
        loop {
            signals::check()?;
            match self.lines.recv_timeout(signals::GLANCE) {
                Ok(line) => return Ok(Heard::Message(line)),
                Err(RecvTimeoutError::Disconnected) => {
                    // A service manager signals the child and us at once.
                    signals::check()?;
                    return Ok(Heard::HungUp);
                }
                Err(_) if start.elapsed() >= patience => return Ok(Heard::Silence),
                Err(RecvTimeoutError::Timeout) => {}
            }
        }
    }

    pub fn hear<T: DeserializeOwned>(&self, patience: Duration) -> Result<Heard<T>> {
        Ok(match self.hear_line(patience)? {
            Heard::Message(line) => Heard::Message(
                serde_json::from_str(&line).with_context(|| format!("a child said: {line}"))?,
            ),
            Heard::Silence => Heard::Silence,
            Heard::HungUp => Heard::HungUp,
        })
    }
}

impl Drop for ChildChannel {
    fn drop(&mut self) {
        program::kill(&self.child);
    }
}

/// Writes one message in one piece.
pub fn send(output: &mut impl Write, message: &impl Serialize) -> Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    output.write_all(&line)?;
    Ok(output.flush()?)
}

/// The child's side: the next message on standard input, until that is closed.
pub fn receive<T: DeserializeOwned>() -> Result<Option<T>> {
    let line = io::stdin().lines().next().transpose()?;
    Ok(line.map(|line| serde_json::from_str(&line)).transpose()?)
}
