use std::{
    path::{Path, PathBuf},
    time::SystemTime,
};

use anyhow::Result;
use itertools::Itertools;
use serde::Serialize;

use super::{TextOrJson, output};
use crate::{
    analysis::Analysis,
    model::{Status, counted, printable, roughly},
    store::{Failure, LOG, Life, Manifest, PAGE, Results, RunState, SCRIPT},
};

const MOST_FAILURES: usize = 5;

/// Show how far a run has come, and whether it is alive. Needs no root, and disturbs nothing
#[derive(clap::Args)]
#[command(long_about = include_str!("help/status.txt").trim_end())]
#[command(after_help = "Example:\n  raidsweep status results/demo")]
pub struct Args {
    /// A result folder
    results: PathBuf,
    #[arg(long, default_value = "text")]
    format: TextOrJson,
}

#[derive(Serialize)]
struct Seen {
    running: bool,
    left: usize,
    failed: usize,
    seconds_left: Option<u64>,
    #[serde(flatten)]
    run: RunState,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let run = match RunState::read(&self.results) {
            // While it measures, one small file is all that is read.
            Some(run) if run.state == Life::Running || !Manifest::exists_in(&self.results) => run,
            last => at_rest(&self.results, last)?,
        };
        let seen = Seen {
            running: run.state == Life::Running,
            left: run.total.saturating_sub(run.done),
            failed: run.failures.len(),
            seconds_left: run.time_left().map(|left| left.as_secs()),
            run,
        };
        match self.format {
            TextOrJson::Json => output::json(&seen),
            TextOrJson::Text => output::print(seen.text(&self.results)),
        }
    }
}

/// With what the trials themselves say, which is all there is where no run left its state.
fn at_rest(folder: &Path, last: Option<RunState>) -> Result<RunState> {
    let results = Results::merge(&[folder.into()])?;
    let analysis = Analysis::as_decided(&results)?;
    let failed = results.trials.iter().filter(|trial| trial.status == Status::Failed);
    let failures = failed.map(|trial| Failure {
        trial: format!("{}, repeat {}", analysis.names.of_trial(trial), trial.repeat),
        reason: trial.reason.clone().unwrap_or_default(),
    });
    let run = last.unwrap_or_else(|| {
        let (done, missing) = (results.trials.len(), results.shortfall());
        let left = missing.map_or(0, |(ran, planned)| planned - ran);
        let state = if left == 0 { Life::Finished } else { Life::Stopped };
        RunState { state, done, total: done + left, ..RunState::default() }
    });
    let (leader, leader_stack) = analysis.leader().unzip();
    Ok(RunState { failures: failures.collect(), leader, leader_stack, ..run })
}

impl Seen {
    fn text(&self, folder: &Path) -> String {
        let RunState { done, total, trial, phase, phase_percent, failures, .. } = &self.run;
        let time = self.seconds_left.map(|seconds| match seconds {
            0 => "about to end".into(),
            _ => format!("about {}", roughly(seconds as f64)),
        });
        let percent = phase_percent.iter().map(|percent| format!(" {percent}%")).join("");
        let file = |name| Some(folder.join(name)).filter(|path| path.exists());
        let mut facts = vec![
            ("state", Some(self.life())),
            ("trials", Some(format!("{done} of {total} done, {} left", self.left))),
            (if self.running { "now" } else { "was at" }, trial.clone()),
            ("phase", phase.as_ref().map(|phase| format!("{phase}{percent}"))),
            ("time left", time),
            ("leader", Some(self.run.leader_stack.clone().unwrap_or("none yet".into()))),
            ("failed", Some(counted(failures.len(), "trial"))),
        ];
        let latest = failures.iter().tail(MOST_FAILURES);
        facts.extend(latest.map(|one| ("", Some(format!("{}: {}", one.trial, one.reason)))));
        for (name, path) in [("report", file(PAGE)), ("script", file(SCRIPT)), ("log", file(LOG))] {
            facts.push((name, path.map(|path| path.display().to_string())));
        }
        let line = |(name, value): (_, Option<String>)| {
            Some(format!("{name:<10} {}\n", printable(&value?)))
        };
        facts.into_iter().filter_map(line).collect()
    }

    fn life(&self) -> String {
        let RunState { state, host, pid, error, started_at, updated_at, .. } = &self.run;
        let since = |time: &Option<SystemTime>| {
            time.map(|time| roughly(time.elapsed().unwrap_or_default().as_secs_f64()))
        };
        let ago = since(updated_at).map(|time| format!(" {time} ago")).unwrap_or_default();
        let go_on = "The same `raidsweep run` goes on from here";
        match state {
            Life::Running => format!(
                "running for {} on {}, as process {}",
                since(started_at).unwrap_or_default(),
                host.as_deref().unwrap_or_default(),
                pid.unwrap_or_default()
            ),
            Life::Finished => format!("finished{ago}"),
            Life::Interrupted => format!("interrupted{ago}. {go_on}"),
            Life::Stopped => {
                format!(
                    "stopped{ago}{}. {go_on}",
                    error.iter().map(|why| format!(": {why}")).join("")
                )
            }
            Life::Died => format!(
                "died: it was killed, or its machine went down; last heard of{ago}. {go_on}, after \
                 cleaning up"
            ),
        }
    }
}
