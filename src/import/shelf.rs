//! Where trials wait until all files are read. In memory they would take thirty times their text.

use std::{
    cell::RefCell,
    io::{self, BufRead, BufReader, BufWriter, Seek, Write},
    path::Path,
};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use tempfile::SpooledTempFile;

use crate::model::{Measurement, Size, Trial};

/// A small import makes no file.
const IN_MEMORY: Size = Size::mib(4);

/// Where on the shelf a trial's latest line starts.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Slip(u64);

#[derive(Serialize, Deserialize)]
enum Line<T, M> {
    Trial(T),
    /// One more for the trial of that slip.
    Measurement(Slip, M),
}

pub struct Shelf {
    file: BufWriter<SpooledTempFile>,
    end: u64,
    /// The first write that failed. `close` reports it, so that no reader of text has to.
    written: io::Result<()>,
}

pub struct FullShelf {
    /// With its position.
    file: RefCell<(BufReader<SpooledTempFile>, u64)>,
}

impl Shelf {
    pub fn new(folder: &Path) -> Self {
        let file = tempfile::spooled_tempfile_in(IN_MEMORY.0 as usize, folder);
        Self { file: BufWriter::new(file), end: 0, written: Ok(()) }
    }

    pub fn put(&mut self, trial: &Trial) -> Slip {
        self.write(&Line::Trial(trial))
    }

    /// Returns the trial's new slip.
    pub fn add(&mut self, trial: Slip, measurement: &Measurement) -> Slip {
        self.write(&Line::Measurement(trial, measurement))
    }

    fn write(&mut self, line: &Line<&Trial, &Measurement>) -> Slip {
        let slip = Slip(self.end);
        if self.written.is_ok() {
            self.written = serde_json::to_string(line).map_err(io::Error::from).and_then(|line| {
                self.end += line.len() as u64 + 1;
                writeln!(self.file, "{line}")
            });
        }
        slip
    }

    pub fn close(self) -> Result<FullShelf> {
        let rewound = self.written.and_then(|()| {
            let mut file = self.file.into_inner()?;
            file.rewind().map(|()| file)
        });
        let file = rewound.context("cannot write a temporary file beside the result folder")?;
        Ok(FullShelf { file: RefCell::new((BufReader::new(file), 0)) })
    }
}

impl FullShelf {
    pub fn get(&self, mut slip: Slip) -> Result<Trial> {
        let mut added = Vec::new();
        loop {
            match self.read(slip)? {
                Line::Measurement(earlier, measurement) => {
                    added.push(measurement);
                    slip = earlier;
                }
                Line::Trial(mut trial) => {
                    trial.measurements.extend(added.into_iter().rev());
                    return Ok(trial);
                }
            }
        }
    }

    fn read(&self, Slip(start): Slip) -> Result<Line<Trial, Measurement>> {
        let ((file, position), mut line) = (&mut *self.file.borrow_mut(), String::new());
        file.seek_relative(start as i64 - *position as i64)?;
        *position = start + file.read_line(&mut line)? as u64;
        Ok(serde_json::from_str(&line)?)
    }
}
