//! The end of what a user's command prints, in bounded memory however much that is.

use std::{
    collections::BTreeMap,
    io::{self, PipeReader, PipeWriter, Read, Write},
    sync::mpsc::{self, Receiver},
    thread,
};

use anyhow::{Context, Result};
use itertools::Itertools;
use regex::bytes::Regex;
use uuid::Uuid;

use crate::model::spelling;

const KEPT_BYTES: usize = 256 << 10;
const SHOWN_LINES: usize = 6;
const SHOWN_LETTERS: usize = 200;

#[derive(Default)]
pub struct Transcript {
    /// Why the command counts as failed, if it does.
    pub failure: Option<String>,
    tail: Vec<u8>,
    /// By the place of each pattern that matched: its first group in its last match, anywhere in the output.
    pub last_matches: BTreeMap<usize, String>,
}

/// Reads a pipe while a command writes to it.
pub(super) struct Listener {
    /// A daemon may hold the pipe open, so the command's end is told by writing this word into it.
    farewell: Uuid,
    pipe: PipeWriter,
    heard: Receiver<io::Result<Transcript>>,
}

impl Listener {
    /// Also returns the end to write to.
    pub fn start(patterns: Vec<Regex>) -> Result<(Self, PipeWriter)> {
        let (mut output, pipe) = io::pipe()?;
        let (farewell, (sender, heard)) = (Uuid::new_v4(), mpsc::channel());
        thread::spawn(move || {
            sender.send(Transcript::read(&mut output, farewell, &patterns)).ok();
            // A daemon that prints must neither block nor be sent SIGPIPE.
            io::copy(&mut output, &mut io::sink())
        });
        Ok((Self { farewell, pipe: pipe.try_clone()?, heard }, pipe))
    }

    pub fn finish(mut self) -> Result<Transcript> {
        self.pipe.write_all(self.farewell.as_bytes())?;
        self.heard.recv()?.context("cannot read a command's output")
    }
}

impl Transcript {
    fn read(output: &mut PipeReader, farewell: Uuid, patterns: &[Regex]) -> io::Result<Self> {
        let (mut heard, mut piece) = (Self::default(), vec![0; 64 << 10]);
        let farewell = farewell.as_bytes();
        loop {
            let unsearched = heard.tail.len().saturating_sub(farewell.len());
            let length = output.read(&mut piece)?;
            heard.tail.extend(&piece[..length]);
            let end = memchr::memmem::find(&heard.tail[unsearched..], farewell);
            if end.is_some() || length == 0 {
                heard.tail.truncate(end.map_or(usize::MAX, |end| unsearched + end));
                heard.search(patterns);
                return Ok(heard);
            }
            if heard.tail.len() > 2 * KEPT_BYTES {
                // A match that is cut short at the end is kept, and found again when it is whole.
                heard.search(patterns);
                let cut = heard.tail.len() - KEPT_BYTES;
                let rest_of_line = memchr::memchr(b'\n', &heard.tail[cut..][..KEPT_BYTES / 2]);
                heard.tail.drain(..cut + rest_of_line.unwrap_or(0));
            }
        }
    }

    fn search(&mut self, patterns: &[Regex]) {
        for (place, pattern) in patterns.iter().enumerate() {
            if let Some(group) =
                pattern.captures_iter(&self.tail).last().and_then(|last| last.get(1))
            {
                self.last_matches
                    .insert(place, String::from_utf8_lossy(group.as_bytes()).into_owned());
            }
        }
    }

    /// Its end, if there was more than is kept.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.tail).into_owned()
    }

    pub fn last_lines(&self) -> String {
        let text = String::from_utf8_lossy(&self.tail);
        let lines = text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty());
        let clip = |line: &str| line.chars().tail(SHOWN_LETTERS).collect::<String>();
        match lines.tail(SHOWN_LINES).map(clip).join(" | ") {
            shown if shown.is_empty() => "it printed nothing".into(),
            shown => spelling::printable(&shown),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_match_is_found_wherever_it_lies_in_a_flood() {
        let patterns = vec![Regex::new(r"tps = (\d+)").unwrap()];
        for before in (0..3 * KEPT_BYTES).step_by(65_531).chain([2 * KEPT_BYTES - 3]) {
            let (listener, mut pipe) = Listener::start(patterns.clone()).unwrap();
            let (before, after) = ("x".repeat(before), "noise\n".repeat(KEPT_BYTES));
            write!(pipe, "tps = 1\n{before}tps = 23456\n{after}the end").unwrap();
            let transcript = listener.finish().unwrap();
            assert_eq!(transcript.last_matches[&0], "23456");
            assert!(transcript.tail.len() < 3 * KEPT_BYTES);
            assert_eq!(transcript.last_lines(), format!("{}the end", "noise | ".repeat(5)));
        }
    }
}
