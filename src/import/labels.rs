//! Names a run by its own name, and by what its path does not share with its namesakes'.

use std::collections::HashMap;

use anyhow::Result;
use indexmap::IndexSet;
use itertools::Itertools;

use super::{FullShelf, Series, fingerprint};
use crate::model::Trial;

pub struct Labels {
    /// For each name that is found in several places, how many parts their paths share at each end.
    shared: HashMap<u64, (usize, usize)>,
}

fn own_name(run: &Trial) -> Option<&String> {
    run.label.as_ref().or(run.host.as_ref())
}

/// The parts of its file's path, or of its folder's if it was joined from several files.
fn place(group: &[Series]) -> Vec<String> {
    let is_one_file = group.iter().map(|series| &series.source.path).all_equal();
    let path = group[0].source.path.with_extension("");
    let path = if is_one_file { &path } else { path.parent().unwrap_or(&path) };
    path.iter().map(|part| part.to_string_lossy().into_owned()).collect()
}

impl Labels {
    pub fn new<'a>(groups: impl Iterator<Item = &'a [Series]>, shelf: &FullShelf) -> Result<Self> {
        let (mut places, mut named) = (IndexSet::new(), Vec::new());
        for group in groups {
            let name = fingerprint(own_name(&shelf.get(group[0].runs[0])?));
            named.push((name, places.insert_full(place(group)).0));
        }
        named.sort_unstable();
        named.dedup();
        let shared = named.chunk_by(|one, next| one.0 == next.0).filter_map(|namesakes| {
            let paths = namesakes.iter().map(|(_, place)| &places[*place]).collect_vec();
            Some((namesakes[0].0, shared_ends(&paths)?))
        });
        Ok(Self { shared: shared.collect() })
    }

    pub fn of(&self, group: &[Series], shelf: &FullShelf) -> Result<String> {
        let (first, parts) = (shelf.get(group[0].runs[0])?, place(group));
        let own = own_name(&first);
        let axes =
            group[0].configuration.iter().map(|(axis, value)| axis.label(value)).collect_vec();
        let difference = match self.shared.get(&fingerprint(own)) {
            Some((before, after)) => Some(parts[*before..parts.len() - after].join("/")),
            None => parts.last().filter(|_| own.is_none() && axes.is_empty()).cloned(),
        };
        Ok(own.cloned().into_iter().chain(difference).chain(axes).join(" "))
    }
}

/// How many parts all paths have in common at their start and at their end. `None` for one path.
fn shared_ends(paths: &[&Vec<String>]) -> Option<(usize, usize)> {
    let spare =
        paths.iter().map(|one| one.len()).min().filter(|_| paths.len() > 1)?.saturating_sub(1);
    let before = (0..spare).take_while(|at| paths.iter().map(|one| &one[*at]).all_equal()).count();
    let is_shared = |back: &usize| paths.iter().map(|one| &one[one.len() - 1 - back]).all_equal();
    Some((before, (0..spare - before).take_while(is_shared).count()))
}
