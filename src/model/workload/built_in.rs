//! The embedded benchmark's tests and patterns, by name.

use crate::model::words;

words! {
    "snake_case";
    /// Each test's comment is its entry in the manual.
    #[derive(strum::EnumIter, strum::EnumMessage)]
    BuiltIn {
        /// Writes one byte with each system call, for 3M or the `duration`.
        CharWrite,
        /// Writes a new file of `size` in 8K blocks, through the page cache.
        BlockWrite,
        /// Reads each 8K block, changes it, and writes it back.
        Rewrite,
        /// Reads one byte with each system call.
        CharRead,
        /// Reads the file in 8K blocks.
        BlockRead,
        /// Five jobs read random 8K blocks with direct I/O for the `duration`, and rewrite one in ten.
        Seeks,
        /// Creates `files` empty files with their names in order, and syncs the filesystem.
        SeqCreate,
        /// Stats them in the directory's order.
        SeqStat,
        /// Deletes them in that order, and syncs.
        SeqDelete,
        /// Creates them with their names out of order.
        RandomCreate,
        /// Stats them in a scattered order.
        RandomStat,
        /// Deletes them in a scattered order.
        RandomDelete,
        /// Writes a file of 32M at most in 4K blocks, and then fsyncs.
        SyncWrite,
        /// A mail spool: writes and fsyncs files of up to 16K for the `duration`, then reads and
        /// deletes them. Each file is one operation.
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
