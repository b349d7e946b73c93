//! The errors that have an exit status of their own.

use derive_more::Display;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Serialize, Deserialize, Display)]
pub enum Fault {
    BadInput(String),
    Refused(String),
    #[display("interrupted")]
    Interrupted,
}

impl Fault {
    pub fn of(error: &anyhow::Error) -> Option<&Self> {
        error.downcast_ref()
    }

    pub fn is_interruption(error: &anyhow::Error) -> bool {
        matches!(Self::of(error), Some(Self::Interrupted))
    }
}

impl std::error::Error for Fault {}

pub fn exit_status(error: &anyhow::Error) -> u8 {
    match Fault::of(error) {
        None => 1,
        Some(Fault::BadInput(_)) => 2,
        Some(Fault::Refused(_)) => 3,
        Some(Fault::Interrupted) => 130,
    }
}

/// An error in the command line or an input file.
macro_rules! bad_input {
    ($($message:tt)*) => {
        anyhow::Error::new($crate::model::Fault::BadInput(format!($($message)*)))
    };
}

/// A refusal for safety.
macro_rules! refuse {
    ($($message:tt)*) => {
        anyhow::Error::new($crate::model::Fault::Refused(format!($($message)*)))
    };
}

pub(crate) use {bad_input, refuse};
