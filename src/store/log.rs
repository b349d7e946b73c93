//! Reads `trials.jsonl`: all of it, or else it says which line is in the way.

use std::{fs, io::ErrorKind, path::Path};

use anyhow::{Context, Result};
use serde_json::Value;

use crate::model::{Trial, bad_input};

pub const TRIALS: &str = "trials.jsonl";
/// Where torn lines are kept.
pub const TORN: &str = "trials.torn";
/// The failed trials of a folder that was then begun anew.
pub const DISCARDED: &str = "trials.discarded";

pub struct Log {
    pub trials: Vec<Trial>,
    pub torn: Option<TornLine>,
    /// Whether what is appended would start on a line of its own, once a torn line is gone.
    pub ends_a_line: bool,
}

/// A last line that a crash or a full disk cut short.
pub struct TornLine {
    pub number: usize,
    pub offset: u64,
    pub bytes: Vec<u8>,
}

impl Log {
    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(TRIALS);
        let bytes = match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            other => other.with_context(|| format!("cannot read {}", path.display()))?,
        };
        Self::parse(&bytes).map_err(|(line, cause)| {
            bad_input!(
                "line {line} of {} cannot be read: {cause}. Nothing was changed; fix or remove \
                 that trial, or use the raidsweep that wrote it",
                path.display()
            )
        })
    }

    fn parse(bytes: &[u8]) -> Result<Self, (usize, serde_json::Error)> {
        let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let mut stream = serde_json::Deserializer::from_slice(text).into_iter();
        let (mut trials, mut torn) = (Vec::new(), None);
        let mut whole = text;
        while let Some(trial) = stream.next() {
            match trial {
                Ok(trial) => trials.push(trial),
                Err(cause) => {
                    let rest = text[stream.byte_offset()..].trim_ascii_start();
                    whole = &text[..text.len() - rest.len()];
                    let number = 1 + whole.iter().filter(|byte| **byte == b'\n').count();
                    if !is_torn(rest) {
                        return Err((number, cause));
                    }
                    let offset = (bytes.len() - rest.len()) as u64;
                    torn = Some(TornLine { number, offset, bytes: rest.to_vec() });
                    break;
                }
            }
        }
        Ok(Self { trials, torn, ends_a_line: whole.last().is_none_or(|byte| *byte == b'\n') })
    }
}

/// One line that stops in mid-trial, or in which a power cut left zeros.
fn is_torn(rest: &[u8]) -> bool {
    let line = rest.trim_ascii_end();
    let stops_short = || serde_json::from_slice::<Value>(line).is_err_and(|end| end.is_eof());
    matches!(line.first(), Some(b'{' | 0))
        && !line.contains(&b'\n')
        && (line.contains(&0) || stops_short())
}

#[cfg(test)]
mod tests {
    use super::*;

    const LINE: &str = r#"{"label":"é","repeat":1,"seconds":1.5e-3,"status":"ok","stage":null}"#;

    #[test]
    fn a_log_reads_the_same_however_a_tool_or_an_editor_saved_it() {
        let pretty = LINE.replace(',', ",\n  ");
        for text in [
            format!("{LINE}\n{LINE}"),
            format!("\u{feff}{LINE}\r\n\r\n{LINE}\r\n"),
            format!("{pretty}\n{pretty}\n"),
        ] {
            let log = Log::parse(text.as_bytes()).unwrap();
            assert!(log.trials.len() == 2 && log.torn.is_none(), "{text}");
            assert_eq!(log.ends_a_line, text.ends_with('\n'));
        }
    }

    #[test]
    fn a_last_line_may_be_torn_anywhere() {
        for (end, zeros) in (1..LINE.len()).flat_map(|end| [(end, 0), (end, 9)]) {
            let tail = [&LINE.as_bytes()[..end], &vec![0; zeros]].concat();
            let log = Log::parse(&[LINE.as_bytes(), b"\n", &tail].concat()).unwrap();
            let torn = log.torn.unwrap();
            assert_eq!((log.trials.len(), torn.number), (1, 2));
            assert_eq!((torn.offset as usize, torn.bytes), (LINE.len() + 1, tail));
        }
    }

    #[test]
    fn any_other_line_that_cannot_be_read_is_refused_by_its_number() {
        let unknown = LINE.replace("ok", "postponed");
        for rest in [&unknown, &format!("{}\n{LINE}\n", &LINE[..20]), "a note", "{\"repeat\":,}"] {
            let refusal = Log::parse(format!("{LINE}\n{rest}").as_bytes()).err();
            assert_eq!(refusal.map(|(line, _)| line), Some(2), "{rest}");
        }
    }
}
