//! The tables below the answer.

pub mod best;
pub mod causes;
pub mod descriptions;
pub mod pairs;
pub mod provenance;
mod quantities;
pub mod ranking;
pub mod trade_offs;
