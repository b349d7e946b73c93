//! The pages of the kernel's ring buffer, as tracefs describes them under `events/`.

use std::ops::Range;

use anyhow::{Context, Result};
use regex::Regex;

// A record starts with five bits of type or length, and 27 of time since the one before.
const DELTA_BITS: u32 = 27;
const LONG_RECORD: u64 = 0;
const PADDING: u64 = 29;
const TIME_EXTEND: u64 = 30;
const TIME_STAMP: u64 = 31;
/// The bits of a page's length above these tell of lost events.
const LENGTH_MASK: u64 = (1 << 27) - 1;

/// Where a field lies in a record. That differs between kernels.
pub(super) struct Field(Range<usize>);

impl Field {
    pub fn find(format: &str, name: &str) -> Result<Self> {
        let line = Regex::new(&format!(r" {name}(?:\[\w+\])?;\s*offset:(\d+);\s*size:(\d+);"))?;
        let found = line.captures(format).with_context(|| format!("the trace has no `{name}`"))?;
        let (offset, size): (usize, usize) = (found[1].parse()?, found[2].parse()?);
        Ok(Self(offset..offset + size))
    }

    pub fn bytes<'a>(&self, record: &'a [u8]) -> Option<&'a [u8]> {
        record.get(self.0.clone())
    }

    pub fn number(&self, record: &[u8]) -> Option<u64> {
        match *self.bytes(record)? {
            [a, b] => Some(u16::from_ne_bytes([a, b]).into()),
            [a, b, c, d] => Some(u32::from_ne_bytes([a, b, c, d]).into()),
            ref long => long.try_into().ok().map(u64::from_ne_bytes),
        }
    }
}

pub(super) struct PageFormat {
    timestamp: Field,
    length: Field,
    data: Field,
}

impl PageFormat {
    pub fn parse(header_page: &str) -> Result<Self> {
        let field = |name| Field::find(header_page, name);
        Ok(Self { timestamp: field("timestamp")?, length: field("commit")?, data: field("data")? })
    }

    /// Each record of a page, with its time in nanoseconds.
    pub fn records<'a>(&self, page: &'a [u8]) -> Option<Records<'a>> {
        let length = (self.length.number(page)? & LENGTH_MASK) as usize;
        let rest = page.get(self.data.0.start..)?.get(..length)?;
        Some(Records { time: self.timestamp.number(page)?, rest })
    }
}

pub(super) struct Records<'a> {
    time: u64,
    rest: &'a [u8],
}

impl<'a> Records<'a> {
    fn take(&mut self, bytes: u64) -> Option<&'a [u8]> {
        self.rest.split_off(..bytes as usize)
    }

    fn word(&mut self) -> Option<u64> {
        Field(0..4).number(self.take(4)?)
    }

    /// A record whose first word is its length, that word included.
    fn counted(&mut self) -> Option<&'a [u8]> {
        let length = self.word()?;
        self.take(length.checked_sub(4)?)
    }
}

impl<'a> Iterator for Records<'a> {
    type Item = (u64, &'a [u8]);

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let header = self.word()?;
            let (kind, delta) = match cfg!(target_endian = "little") {
                true => (header & 31, header >> 5),
                false => (header >> DELTA_BITS, header & ((1 << DELTA_BITS) - 1)),
            };
            self.time += delta;
            match kind {
                PADDING if delta == 0 => return None,
                PADDING => _ = self.counted()?,
                TIME_EXTEND => self.time += self.word()? << DELTA_BITS,
                TIME_STAMP => self.time = self.word()? << DELTA_BITS | delta,
                LONG_RECORD => return Some((self.time, self.counted()?)),
                words => return Some((self.time, self.take(4 * words)?)),
            }
        }
    }
}

#[cfg(all(test, target_endian = "little"))]
mod tests {
    use super::*;

    #[test]
    fn records_keep_their_time_across_padding_and_long_pauses() {
        let format = "field: u64 timestamp;\toffset:0;\tsize:8;\n\
                      field: local_t commit;\toffset:8;\tsize:8;\n\
                      field: char data;\toffset:16;\tsize:4080;";
        let records: [&[u32]; 6] = [
            &[7 << 5 | 1, 0xA],
            &[1 << 5 | 29, 8, 0],
            &[2 << 5 | 30, 1],
            &[0, 8, 0xB],
            &[5 << 5 | 31, 2],
            &[1, 0xC],
        ];
        let lost_events = 1 << 31;
        let words = [&[1000, 0, 56 | lost_events, 0], &records.concat()[..], &[1, 0xD]].concat();
        let page: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        let records = PageFormat::parse(format).unwrap().records(&page).unwrap();
        let found: Vec<_> = records.map(|(time, record)| (time, record[0])).collect();
        assert_eq!(found, [(1007, 0xA), (1010 + (1 << 27), 0xB), (5 + (2 << 27), 0xC)]);
    }
}
