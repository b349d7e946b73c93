//! A stack is a graph of devices. `design` makes it from a configuration, and a trial, build.sh and
//! `verify` all walk it.

mod axes;
mod check;
mod conditions;
mod design;
pub mod filesystems;
mod graph;
mod names;
mod node;
mod nodes;
mod output;
mod port;
mod production;
mod raid;
mod reliance;
mod repair;
mod review;
mod setting;
mod step;
mod tiering;
mod undo;

use check::{Check, Reads};
pub use check::{Mismatch, ReadBack};
use conditions::Conditions;
pub use design::{Subject, Usage, design, fill_defaults, normalise, room_on};
pub use graph::Stack;
pub use names::{Names, Purpose};
pub use node::{Failure, Job, Needs, SlowStep};
use node::{Node, Tool};
pub use nodes::{pool::changed_properties, programs, programs_for, remove};
use output::{Output, Stripe};
use port::NodeId;
pub use port::{Class, Devices, Port};
pub use production::{Production, Standing};
use raid::{Draid, Raid};
pub use reliance::{Group, Reliance};
pub use repair::{Gauge, Procedure, Repair};
pub use review::{Flaw, Review};
pub use setting::{CACHE_TYPE, Setting};
pub use step::{Action, Arg, OnFailure, Phase, Population, Step, Write};
use step::{Name, tune};
pub use tiering::Tiering;
pub use undo::{Removal, Teardown, Undo};
