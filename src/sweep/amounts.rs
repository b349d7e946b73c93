//! Amounts that sweep files, load files and the command line all take.

use crate::model::{Size, spelling};

pub fn data_size(text: &str) -> Result<Size, String> {
    match text.parse()? {
        size if size >= Size::kib(4) => Ok(size),
        _ => Err(format!("`{text}` is too little data; give 4K or more")),
    }
}

pub fn file_count(text: &str) -> Result<u64, String> {
    spelling::count(text, 1..=1_000_000_000)
}
