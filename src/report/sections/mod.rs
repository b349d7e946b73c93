//! The tables below the answer.

pub mod best;
pub mod causes;
pub mod pairs;
pub mod provenance;
pub mod ranking;
pub mod trade_offs;
