//! The sizes of device and block beyond which mkfs or the mount fails.

use super::MkfsOption;
use crate::model::{Filesystem, Machine, Size};

pub struct Limits {
    pub most_blocks: Option<u64>,
    /// The flags of mkfs that set the block size, each with what precedes the number.
    pub block_flags: &'static [(&'static str, &'static str)],
    /// The first kernel that mounts blocks larger than a page.
    pub large_blocks_since: Option<[u64; 2]>,
}

impl Limits {
    pub const NONE: Self = Self { most_blocks: None, block_flags: &[], large_blocks_since: None };
    /// With block numbers of 32 bits.
    pub const NARROW: Self = Self { most_blocks: Some(1 << 32), ..Self::NONE };

    fn blocks(&self, settings: &[MkfsOption]) -> Vec<Size> {
        let given = |(flag, prefix): &(&str, &str)| {
            let values = settings.iter().filter(|setting| setting.flag == *flag);
            let mut values = values.flat_map(|setting| setting.value.split(','));
            let text = values.rfind(|value| value.starts_with(prefix))?.strip_prefix(prefix)?;
            text.parse().map(Size).or_else(|_| text.parse::<Size>()).ok()
        };
        self.block_flags.iter().filter_map(given).collect()
    }

    /// Why the filesystem `name` cannot be on a device of this size and sector.
    pub fn exceeded(
        &self,
        name: Filesystem,
        settings: &[MkfsOption],
        (size, sector): (Size, Size),
        machine: &Machine,
    ) -> Option<String> {
        let (given, page) = (self.blocks(settings), machine.page_size);
        if let Some(block) = given.iter().find(|block| **block < sector) {
            return Some(format!(
                "{name}'s blocks of {block} are below the disks' sectors of {sector}"
            ));
        }
        let block = given.into_iter().max().unwrap_or(Size::kib(4));
        let kernel: Vec<u64> =
            machine.kernel.split(['.', '-']).map_while(|part| part.parse().ok()).collect();
        if block > page
            && page > Size(0)
            && self.large_blocks_since.is_none_or(|since| kernel[..] < since[..])
        {
            return Some(format!(
                "kernel {} cannot mount {name} with blocks of {block}, above its page size of {page}",
                machine.kernel
            ));
        }
        let largest = Size(self.most_blocks?.saturating_mul(block.0));
        (size > largest).then(|| {
        format!(
            "{name} is limited to {largest} with blocks of {block}, and this device is too large at \
             {}; choose another filesystem, or fewer `members`",
            size.rounded()
        )
    })
    }
}
