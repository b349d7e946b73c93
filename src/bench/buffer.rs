//! Aligned memory for I/O, holding data that never repeats, and compresses only as far as asked.
#![allow(unsafe_code)]

use std::{fs::File, io, ops::Range, os::unix::fs::FileExt};

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

const PAGE: usize = 4096;
const WORD: usize = size_of::<u64>();
const SECTOR_WORDS: usize = 512 / WORD;

#[derive(Clone)]
#[repr(C, align(4096))]
struct Page([u64; PAGE / WORD]);

pub struct Buffer {
    pages: Vec<Page>,
    /// The words of the first page that are left out.
    skipped: usize,
    length: usize,
    /// Each sector starts with so many random words, and ends in zeros.
    random_words: usize,
    keys: Xoshiro256PlusPlus,
}

impl Buffer {
    pub fn random(length: usize, random: &mut impl Rng) -> Self {
        let mut keys = Xoshiro256PlusPlus::from_rng(random);
        let page = |_| Page(std::array::from_fn(|_| keys.next_u64()));
        let pages = (0..length.div_ceil(PAGE)).map(page).collect();
        Self { pages, skipped: 0, length, random_words: SECTOR_WORDS, keys }
    }

    /// For I/O through the page cache. A copy between equal offsets in two pages is slower, since
    /// the processor takes each load to depend on a store just before it.
    pub fn skewed(length: u64, percent: f64) -> Self {
        let longer = Self::compressible(length + PAGE as u64 / 2, percent);
        Self { skipped: PAGE / 2 / WORD, length: length as usize, ..longer }
    }

    pub fn compressible(length: u64, percent: f64) -> Self {
        // Wholly zero blocks would be stored as holes.
        let random_words = ((1.0 - percent / 100.0) * SECTOR_WORDS as f64).round().max(1.0);
        let random = Self::random(length as usize, &mut rand::rng());
        Self { random_words: random_words as usize, ..random }
    }

    /// Makes the first `length` bytes new. Adding one random key to every random word leaves no run
    /// of bytes in common with any earlier block, and goes at the speed of the cache.
    #[inline]
    pub fn fresh(&mut self, length: u64) -> &mut [u8] {
        let (key, random_words) = (self.keys.next_u64(), self.random_words);
        let add =
            |words: &mut [u64]| words.iter_mut().for_each(|word| *word = word.wrapping_add(key));
        let words = &mut self.words()[..(length as usize).div_ceil(WORD)];
        if random_words == SECTOR_WORDS {
            add(words);
        } else {
            for sector in words.chunks_mut(SECTOR_WORDS) {
                let (random, rest) = sector.split_at_mut(random_words.min(sector.len()));
                add(random);
                rest.fill(0);
            }
        }
        &mut self.bytes()[..length as usize]
    }

    /// Writes new data over these bytes of the file, a whole buffer at a time.
    pub fn write_over(&mut self, file: &File, bytes: Range<u64>) -> io::Result<()> {
        let piece = self.length;
        let write = |at: u64| file.write_all_at(self.fresh((bytes.end - at).min(piece as u64)), at);
        bytes.clone().step_by(piece).try_for_each(write)
    }

    #[inline]
    fn words(&mut self) -> &mut [u64] {
        let count = self.pages.len() * PAGE / WORD;
        // SAFETY: the pages are so many words, without padding.
        let all = unsafe { std::slice::from_raw_parts_mut(self.pages.as_mut_ptr().cast(), count) };
        &mut all[self.skipped..]
    }

    #[inline]
    pub fn bytes(&mut self) -> &mut [u8] {
        let length = self.length;
        // SAFETY: the words are plain integers, and hold at least `length` bytes.
        unsafe { std::slice::from_raw_parts_mut(self.words().as_mut_ptr().cast(), length) }
    }
}
