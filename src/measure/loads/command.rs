//! A program of the user's, with what prepares for it and cleans up after it.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use itertools::Itertools;
use nix::unistd::{Uid, User};
use regex::bytes::RegexBuilder;

use super::{Errand, Watcher, timeline::RateOverTime, workspace::Workspace};
use crate::{
    bench::{Bench, Observer, RateSeries},
    host::{Program, Transcript},
    measure::{
        Shell,
        checks::{Asked, Demand},
    },
    model::{Command, Fsync, Measurement, printable},
};

/// Whom it runs as, unless that is us.
pub fn user(load: &Command) -> Result<Option<User>> {
    let Some(name) = &load.user else { return Ok(None) };
    let user = User::from_name(name)?.with_context(|| format!("there is no user `{name}` here"))?;
    Ok(Some(user).filter(|user| user.uid != Uid::effective()))
}

fn program(line: &str, load: &Command, workspace: &Workspace, shell: &Shell) -> Result<Program> {
    let program = shell.clone().with("dir", workspace.path().display()).program(line);
    Ok(program.folder(workspace.path()).user(user(load)?))
}

pub fn measure(
    name: &str,
    load: &Command,
    bench: &mut Bench,
    watcher: &mut Watcher,
) -> Result<Vec<Measurement>> {
    let (shell, user) = (&watcher.setup.shell, user(load)?);
    ensure!(user.is_none() || Uid::effective().is_root(), "`user` needs root");
    let workspace = Workspace::create(bench.vacate()?, user.as_ref())?;
    for line in &load.prepare {
        let output = program(line, load, &workspace, shell)?.transcribe(Vec::new())?;
        hand_in(&output, watcher).context("prepare")?;
    }
    watcher.cool_down(&workspace)?;
    let patterns = load.metrics.iter().map(|printed| &printed.pattern).chain(&load.metric);
    let patterns: Vec<_> =
        patterns.map(|text| RegexBuilder::new(text).multi_line(true).build()).try_collect()?;
    let command = program(&load.command, load, &workspace, shell)?;

    watcher.inspector.expect_writes(false);
    watcher.start()?;
    let start = Instant::now();
    let output =
        watcher.run(|| command.transcribe(patterns.clone()), |output| output.failure.is_none())?;
    // Or a command that only fills the page cache would measure nothing of the disks.
    watcher.write_out(&workspace)?;
    let elapsed = start.elapsed();
    watcher.stop(elapsed)?;
    hand_in(&output, watcher)?;

    let rate = match load.metric {
        Some(_) => figure(&output, load.metrics.len(), "metric", f64::MIN_POSITIVE)?,
        None => elapsed.as_secs_f64().recip(),
    };
    // Our own sync at the end shows whether the stack passes on those of the program.
    let demand = Demand { fsync: Fsync::Each, ..Demand::of_program(Asked::Unknown) };
    let checked = watcher.inspector.conclude(&demand, elapsed);
    let mut row = Measurement { workload: name.into(), ops_per_s: Some(rate), ..checked };
    for (place, printed) in load.metrics.iter().enumerate() {
        let value = figure(&output, place, &format!("metrics.{}", printed.name), 0.0)?;
        row.metrics.insert(printed.name.clone(), value * printed.microseconds().unwrap_or(1.0));
    }
    let own = &RateSeries::starting_at(Duration::ZERO);
    RateOverTime { own, elapsed, usual_latency: Duration::ZERO }
        .judge(&mut row, &watcher.inspector);
    if watcher.inspector.backing.record_size.is_some() && !watcher.setup.has_own_pool {
        row.notes
            .push("the ARC of this pool was not emptied, so it may have served the reads".into());
    }
    Ok(vec![row])
}

/// Keeps what a command printed, and then fails if the command did.
fn hand_in(output: &Transcript, watcher: &mut Watcher) -> Result<()> {
    let text = output.text();
    if !text.trim().is_empty() {
        watcher.parent.ask(Errand::Keep(text))?;
    }
    output.failure.clone().map_or(Ok(()), |cause| Err(anyhow!(cause)))
}

/// What the pattern at this place found, which the sweep file has under `key`.
fn figure(output: &Transcript, place: usize, key: &str, least: f64) -> Result<f64> {
    let (end, found) = (output.last_lines(), output.last_matches.get(&place));
    let found = found.with_context(|| format!("`{key}` matches nothing in the output: {end}"))?;
    let value =
        found.trim().parse().ok().filter(|value: &f64| value.is_finite() && *value >= least);
    value.with_context(|| {
        let found = printable(&found.chars().take(40).collect::<String>());
        format!("`{key}` found `{found}`, which is no number above 0, in the output: {end}")
    })
}

/// Each line runs even if an earlier one failed, since these are what puts things back.
pub fn clean_up(load: &Command, workspace: &Workspace, shell: &Shell) -> Result<()> {
    let run = |line: &String| program(line, load, workspace, shell)?.uninterruptible().succeed();
    load.cleanup
        .iter()
        .map(run)
        .collect_vec()
        .into_iter()
        .collect::<Result<()>>()
        .context("cleanup")
}
