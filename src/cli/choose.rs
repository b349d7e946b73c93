use std::path::PathBuf;

use anyhow::Result;
use itertools::Itertools;

use super::{output, publish, question::QuestionArgs};
use crate::{
    analysis::Analysis,
    model::{Choice, MountPoint, Pick, StackName, bad_input},
    report::Report,
    store::{Manifest, Results, Writer},
};

/// Ask another question of the same trials, keep it, and write the report and build.sh anew
#[derive(clap::Args)]
#[command(long_about = include_str!("help/choose.txt").trim_end())]
#[command(after_help = "\
Example:
  raidsweep choose results/real --require 'survives>=2' --name tank --mount /srv/tank
  raidsweep choose results/real --pick 'level=raid6 filesystem=xfs'
  raidsweep choose results/real --reset")]
pub struct Args {
    /// The result folder that keeps the decision. Any further ones are pooled with it
    #[arg(required = true)]
    results: Vec<PathBuf>,
    #[command(flatten)]
    question: QuestionArgs,
    /// Take the best that has these values, whatever the rules say
    #[arg(long, value_name = "'AXIS=VALUE ...'")]
    pick: Vec<String>,
    /// What to call the array, volume group or pool [default: data]
    #[arg(long)]
    name: Option<StackName>,
    /// Where to mount it [default: /srv/NAME]
    #[arg(long, value_name = "PATH")]
    mount: Option<MountPoint>,
    /// Go back to the sweep file's question. The name and the mount point stay
    #[arg(long)]
    reset: bool,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let folder = &self.results[0];
        Manifest::read(folder)?;
        let (mut writer, _) = Writer::open(folder)?;
        let mut manifest = Manifest::read(folder)?;
        let mut results = Results::merge(&self.results)?;
        results.forget_earlier_decision();

        let mut asked = Choice { name: self.name, mount: self.mount, ..self.question.into() };
        if !self.pick.is_empty() {
            let measured = results.trials.iter().map(|trial| &trial.configuration).unique();
            let pick = Pick::parse(&self.pick.join(" "), &measured.collect_vec());
            asked.pick = Some(pick.map_err(|cause| bad_input!("--pick: {cause}"))?);
        }
        let kept = if self.reset { manifest.choice.without_question() } else { manifest.choice };
        manifest.choice = kept.then(&asked);
        results.choice = manifest.choice.clone();
        let analysis = Analysis::as_decided(&results)?;
        if let Some(pick) = asked.pick.filter(|_| analysis.decision.is_none()) {
            return Err(bad_input!(
                "--pick: nothing with {pick} is in the sweep and has a score under every condition; \
                 `raidsweep report` shows what has"
            ));
        }
        if kept.pick.is_some() && manifest.choice.pick.is_none() {
            output::note("The new question takes the place of the earlier pick.");
        }
        manifest.pool_with(folder, &results.folders[1..])?;

        publish::withdraw_script(folder)?;
        writer.save(&manifest)?;
        let report = Report::new(&analysis);
        publish::all(&report, folder)?;
        output::print(format!("{}{}", report.summary(), publish::paths(&report, folder)))
    }
}
