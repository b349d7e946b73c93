//! The requests that another tool's workload made, as far as its output tells.

use crate::model::Size;

/// By workload.
pub type Shapes = Vec<(String, Shape)>;

#[derive(Debug, Default, Clone, PartialEq)]
pub struct Shape {
    /// In the tool's own word, such as `randread`.
    pub pattern: Option<String>,
    pub block: Option<Size>,
    pub depth: Option<u64>,
    pub jobs: Option<u64>,
}

impl Shape {
    pub const KEYS: [&str; 4] = ["pattern", "block", "depth", "jobs"];

    /// From `4k`, `4096`, `4096B` or `64.0KiB`.
    pub fn block(text: &str) -> Option<Size> {
        text.parse().map(Size).ok().or_else(|| text.parse().ok())
    }

    /// For each of [`Self::KEYS`].
    pub fn values(&self) -> [Option<String>; 4] {
        let [depth, jobs] = [self.depth, self.jobs].map(|count| count.map(|one| one.to_string()));
        [self.pattern.clone(), self.block.map(|block| block.to_string()), depth, jobs]
    }
}
