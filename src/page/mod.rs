//! Pages of text, tables and plots, and how each format lays them out. It knows nothing of verdicts.

mod blocks;
mod format;
mod numbers;
mod plot;
mod prose;
mod render;
mod table;
pub mod templates;
pub mod terminal;

pub use blocks::{Block, Depth, Fact, Page, Tab};
pub use format::Format;
pub use numbers::{
    Scale, amount, bracketed, change, exact, figure, interval, measure, odds, percent, reading,
    some_of,
};
pub use plot::{
    Bar, Colour, Curve, Curves, Grid, Key, Line, Lines, Plot, Point, Shape, Spread, Stop,
};
pub use table::{Cell, Quantity, Row, Table};
pub use templates::render as render_template;
