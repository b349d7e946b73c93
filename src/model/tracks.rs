//! Which parts of a disk a trial works on.

use std::{iter::successors, ops::Range};

use serde::{Deserialize, Serialize};

use super::Size;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tracks {
    /// The first so many bytes; a tenth of the disk if `None`.
    Outer(Option<Size>),
    Inner(Option<Size>),
    /// Pieces that go round the disk's bands in turn, so that any run of as many pieces as there
    /// are bands lies all over the disk, wherever a filesystem puts it.
    Spread {
        size: Size,
        piece: Size,
        bands: u64,
    },
    /// The start of one of so many equal parts.
    Part {
        index: u64,
        of: u64,
        size: Size,
    },
}

impl Tracks {
    pub const WHOLE: Self = Self::Outer(Some(Size(u64::MAX)));

    /// All of a device but its ends, where a member has its mark and others look for signatures.
    pub fn interior(device: Size) -> Range<u64> {
        let margin = Size::mib(1);
        margin.0..device.round_down(margin).0.saturating_sub(margin.0).max(margin.0)
    }

    /// Where on `disk` the first and the last `length` bytes of the new device lie.
    pub fn ends(self, disk: Range<u64>, length: Size) -> Vec<Range<u64>> {
        let extents = self.extents(disk);
        let take = |left: &mut u64, extent: &Range<u64>| {
            let part = (*left).min(extent.end - extent.start);
            *left -= part;
            (part > 0).then(|| [extent.start..extent.start + part, extent.end - part..extent.end])
        };
        let first = extents.iter().scan(length.0, take).map(|[start, _]| start);
        first.chain(extents.iter().rev().scan(length.0, take).map(|[_, end]| end)).collect()
    }

    /// The extents of `disk`, in the order in which they make up the new device.
    pub fn extents(self, disk: Range<u64>) -> Vec<Range<u64>> {
        let room = disk.end - disk.start;
        let length = |size: Option<Size>| {
            size.unwrap_or(Size(disk.end / 10)).min(Size(room)).round_down(Size::mib(1)).0
        };
        let extent = |start: u64, length: u64| start..start + length;
        match self {
            Self::Outer(size) => vec![extent(disk.start, length(size))],
            Self::Inner(size) => vec![extent(disk.end - length(size), length(size))],
            Self::Part { index, of, size } => {
                let part = Size(room / of).round_down(Size::mib(1)).0;
                vec![extent(disk.start + index * part, length(Some(size)).min(part))]
            }
            Self::Spread { size, piece: Size(piece), bands } => {
                let band = Size(room / bands).round_down(ALIGNMENT).0;
                // Pieces shrink until a whole number fill a band, so that no room is lost.
                let slots = band.div_ceil(piece).max(1);
                let piece = Size(band / slots).round_down(ALIGNMENT).0;
                let stride = scattering_stride(slots);
                let place = |index: u64| {
                    let (lap, turn) = (index / bands, index % bands);
                    let slot = (lap + turn) * stride % slots;
                    extent(disk.start + turn * band + slot * piece, piece)
                };
                let wanted = size.0.div_ceil(piece.max(1));
                (0..wanted.min(slots * bands)).map(place).collect()
            }
        }
    }
}

/// A multiple of every sector and page size.
const ALIGNMENT: Size = Size::kib(64);

/// Steps of the golden ratio visit every slot once, and any few in a row lie far apart.
pub fn scattering_stride(slots: u64) -> u64 {
    // A stride that is nearly a simple fraction of the slots visits them in clusters. That shows as
    // a large term in the continued fraction, where the golden ratio has only ones.
    let largest_term = |stride: &u64| {
        let steps = successors(Some((slots, *stride)), |&(a, b)| (a % b > 0).then(|| (b, a % b)));
        steps.map(|(a, b)| a / b).max()
    };
    let near = ((slots as f64 * 0.618) as u64).saturating_sub(4).max(1)..slots;
    let coprime = near.filter(|stride| num_integer::gcd(*stride, slots) == 1);
    coprime.take(8).min_by_key(largest_term).unwrap_or(1)
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    const MIB: u64 = 1 << 20;

    #[test]
    fn the_ends_are_a_tenth_unless_a_size_is_given() {
        let disk = || MIB..1000 * MIB;
        assert_eq!(Tracks::Outer(None).extents(disk()), [MIB..101 * MIB; 1]);
        assert_eq!(Tracks::Inner(Some(Size::mib(8))).extents(disk()), [992 * MIB..1000 * MIB; 1]);
    }

    #[test]
    fn spread_pieces_never_overlap_and_any_run_of_them_is_centred_on_the_disk() {
        for (end, piece) in [(159 * MIB, 1), (4095 * MIB, 6), (15_259_648 * MIB, 64)] {
            let size = Size::mib(1024 * piece);
            let tracks = Tracks::Spread { size, piece: Size::mib(piece), bands: 8 };
            let extents = tracks.extents(MIB..end);
            let sorted = extents.iter().sorted_by_key(|extent| extent.start).collect_vec();
            assert!(sorted.windows(2).all(|pair| pair[0].end <= pair[1].start));
            assert!(sorted[0].start >= MIB && sorted[sorted.len() - 1].end <= end);
            let mapped: u64 = extents.iter().map(|extent| extent.end - extent.start).sum();
            assert!(mapped >= size.0.min(end / 10 * 9), "{mapped} of {end}");
            for run in extents.windows(8) {
                let centre = run.iter().map(|one| (one.start + one.end) / 16).sum::<u64>();
                assert!((centre as f64 / end as f64 - 0.5).abs() < 0.03, "{centre} of {end}");
            }
        }
    }
}
