//! The embedded benchmark's tests and patterns, by name.

use crate::model::words;

words! {
    "snake_case";
    BuiltIn {
        CharWrite,
        BlockWrite,
        Rewrite,
        CharRead,
        BlockRead,
        Seeks,
        SeqCreate,
        SeqStat,
        SeqDelete,
        RandomCreate,
        RandomStat,
        RandomDelete,
        SyncWrite,
        SmallFiles,
        Sequential,
        Random,
    }
}

impl BuiltIn {
    /// In the order of bonnie++'s columns: six on a data file, then six on many files.
    pub const BONNIE: [Self; 12] = [
        Self::CharWrite,
        Self::BlockWrite,
        Self::Rewrite,
        Self::CharRead,
        Self::BlockRead,
        Self::Seeks,
        Self::SeqCreate,
        Self::SeqStat,
        Self::SeqDelete,
        Self::RandomCreate,
        Self::RandomStat,
        Self::RandomDelete,
    ];

    pub fn is_per_character(self) -> bool {
        matches!(self, Self::CharWrite | Self::CharRead)
    }

    pub fn is_pattern(self) -> bool {
        matches!(self, Self::Sequential | Self::Random)
    }

    pub fn is_random(self) -> bool {
        matches!(self, Self::Seeks | Self::Random)
    }

    /// One of bonnie++'s six tests on empty files.
    pub fn is_metadata(self) -> bool {
        Self::BONNIE[6..].contains(&self)
    }

    pub fn uses_many_files(self) -> bool {
        self.is_metadata() || self == Self::SmallFiles
    }

    /// Stops when its duration is up, rather than when its work is done.
    pub fn is_timed(self) -> bool {
        self.is_pattern()
            || self.is_per_character()
            || matches!(self, Self::Seeks | Self::SmallFiles)
    }

    /// Bonnie counts these in operations, not bytes.
    pub fn counts_operations(self) -> bool {
        self == Self::Seeks || self.uses_many_files()
    }
}
