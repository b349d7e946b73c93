//! Aligned memory for I/O, holding data that nothing can compress or deduplicate.
#![allow(unsafe_code)]

use rand::Rng;

const PAGE: usize = 4096;

#[derive(Clone)]
#[repr(C, align(4096))]
struct Page([u64; PAGE / 8]);

pub struct Buffer {
    pages: Vec<Page>,
    length: usize,
}

impl Buffer {
    pub fn random(length: usize, random: &mut impl Rng) -> Self {
        let page = |_| Page(std::array::from_fn(|_| random.next_u64()));
        Self { pages: (0..length.div_ceil(PAGE)).map(page).collect(), length }
    }

    /// Makes the contents new. Adding one random key to every random word leaves no run of bytes
    /// in common with any earlier block, and goes at the speed of the cache.
    #[inline]
    pub fn refresh(&mut self, key: u64) {
        let (whole, rest) = self.pages.split_at_mut(self.length / PAGE);
        for page in whole {
            page.0.iter_mut().for_each(|word| *word = word.wrapping_add(key));
        }
        if let Some(page) = rest.first_mut() {
            let used = &mut page.0[..(self.length % PAGE).div_ceil(8)];
            used.iter_mut().for_each(|word| *word = word.wrapping_add(key));
        }
    }

    #[inline]
    pub fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: the pages are plain integers without padding, and hold at least `length` bytes.
        unsafe { std::slice::from_raw_parts_mut(self.pages.as_mut_ptr().cast(), self.length) }
    }
}
