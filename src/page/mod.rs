//! Pages of text, tables and plots, and how each format lays them out. It knows nothing of verdicts.

mod blocks;
mod format;
pub mod numbers;
pub mod plot;
mod prose;
mod render;
pub mod table;
pub mod templates;
pub mod terminal;

pub use blocks::{Block, Depth, Page, Tab};
pub use format::Format;
pub use table::Table;
pub use templates::render as render_template;
