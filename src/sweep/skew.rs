//! `hot:`, in a workload or in a load file.

use anyhow::Result;
use itertools::Itertools;

use super::Node;
use crate::model::{HotSet, Skew, spelling};

const MOST_SETS: usize = 32;

pub fn parse(node: &Node) -> Result<Skew> {
    let set = |item: &Node| {
        let fields = item.fields(&["data", "requests"])?;
        let percent = |key| fields.require(key)?.parse(spelling::percentage);
        anyhow::Ok(HotSet {
            data_percent: percent("data")?,
            requests_percent: percent("requests")?,
        })
    };
    let items = node.items()?;
    if items.len() > MOST_SETS {
        return Err(node.error(format!("the limit is {MOST_SETS} hot sets")));
    }
    Skew::new(items.iter().map(set).try_collect()?).map_err(|cause| node.error(cause))
}
