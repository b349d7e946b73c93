use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Error, Result};
use indexmap::IndexMap;
use itertools::Itertools;
use serde_json::json;

use super::{TextOrJson, output, survey::Survey};
use crate::{
    analysis::Names,
    measure::loads::check_job_files,
    model::{
        Assumptions, Average, Budget, Configuration, Load, Machine, Site, Size, Token, Workload,
        counted, printable, roughly, shell_word,
    },
    outlook::Grounds,
    page::{Table, terminal},
    plan::{Plan, estimate},
    report::planned,
    stack::{Stack, Usage},
    store::{Folder, Manifest},
    sweep::Sweep,
};

/// Show what a sweep would run and how long that takes. Needs no root and changes nothing
#[derive(clap::Args)]
#[command(long_about = include_str!("help/plan.txt").trim_end())]
#[command(after_help = "Example:\n  raidsweep plan sweep.yaml --commands")]
pub struct Args {
    /// The sweep file
    sweep: PathBuf,
    /// Also show the commands that build each configuration
    #[arg(long)]
    commands: bool,
    #[arg(long, default_value = "text")]
    format: TextOrJson,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let sweep = Sweep::load(&self.sweep)?;
        let Survey { machine, obstacle } = Survey::of(&sweep)?;
        let plan = Plan::new(&sweep, &machine)?;
        check_job_files(&plan.benchmark.workloads)?;
        if let Some(obstacle) = obstacle {
            output::warn(&format!(
                "this sweep cannot run here as it is, so sizes, drivers and tools are unchecked: \
                 {obstacle:#}"
            ));
        }
        plan.notes.iter().for_each(|note| output::warn(note));
        let correction = correction(&sweep, &machine);
        let cost = Cost::of(&sweep, &plan, &machine, correction);
        let commands =
            |one| if self.commands { commands(one, &plan, &machine) } else { Ok(Vec::new()) };
        let commands: Vec<_> = plan.configurations.iter().map(commands).try_collect()?;
        let assumed = &Assumptions::of(&sweep.criteria.assume).map_err(Error::msg)?;
        let grounds =
            Grounds { machine: Some(&machine), assumed, workloads: &plan.benchmark.workloads };
        let outlooks =
            plan.configurations.iter().map(|one| grounds.outlook(one, &[])).collect_vec();
        match self.format {
            TextOrJson::Text => {
                let skipped = plan.skipped.iter().map(|skip| &skip.configuration);
                let names = Names::among(plan.configurations.iter().chain(skipped), &machine.disks);
                let known = planned::text(
                    (&plan.configurations, &names),
                    &outlooks,
                    grounds,
                    &sweep.criteria.require,
                );
                output::print(text(
                    &sweep,
                    &plan,
                    &commands,
                    (&names, &known),
                    &cost,
                    correction.is_some(),
                ))?
            }
            TextOrJson::Json => output::json(&json!({
                "configurations": plan.configurations,
                "outlooks": outlooks,
                "disks": machine.disks,
                "assume": assumed,
                "skipped": plan.skipped,
                "trials": cost.trials,
                "estimated_seconds": cost.seconds.round(),
                "most_seconds": cost.most_seconds.round(),
                "ssd_written_bytes": cost.ssd_writes.map(|size| size.0),
                "workloads": plan.benchmark.workloads,
                "baselines": plan.baselines,
                "hooks": sweep.hooks,
                "warnings": plan.notes,
                "commands": self.commands.then_some(commands),
            }))?,
        }
        require_work(&plan)
    }
}

pub fn require_work(plan: &Plan) -> Result<()> {
    let reasons = plan.skipped.iter().map(|skip| &skip.reason).unique().take(5);
    anyhow::ensure!(
        !plan.configurations.is_empty(),
        "nothing is left to run:\n  {}",
        reasons.into_iter().join("\n  ")
    );
    Ok(())
}

struct Cost {
    trials: usize,
    seconds: f64,
    /// If no verdict settles under `repeats: auto`.
    most_seconds: f64,
    /// To each SSD, if there are any.
    ssd_writes: Option<Size>,
}

impl Cost {
    fn of(sweep: &Sweep, plan: &Plan, machine: &Machine, correction: Option<f64>) -> Self {
        let round = plan.seconds_per_round(machine);
        let each = round * correction.unwrap_or(1.0) / plan.configurations.len().max(1) as f64;
        let affordable = match sweep.budget {
            Some(Budget::Trials(trials)) => trials,
            Some(Budget::Time(time)) => (time.as_secs_f64() / each).max(1.0) as usize,
            None => usize::MAX,
        };
        let with_repeats =
            |repeats: u32| (plan.configurations.len() * repeats as usize).min(affordable);
        let (trials, settling) = (with_repeats(plan.benchmark.repeats), sweep.settings.settling);
        let most = if settling.auto { with_repeats(settling.max_repeats) } else { trials };
        let usual = settling.usual_trials(plan.configurations.len(), plan.baselines.len().max(1));
        let expected = (trials + usual).min(most);
        let writes = |one| estimate::ssd_writes(one, &plan.benchmark, machine);
        let writes = plan.configurations.iter().filter_map(writes).reduce(|sum, one| sum + one);
        let rounds = expected as f64 / plan.configurations.len() as f64;
        let ssd_writes = writes.map(|round| Size((round * rounds) as u64));
        Self {
            trials,
            seconds: each * expected as f64,
            most_seconds: each * most as f64,
            ssd_writes,
        }
    }
}

/// From the trials that this host ran on the same kind of devices, in the folders under `results`.
/// The sweep's own say the most.
pub fn correction(sweep: &Sweep, machine: &Machine) -> Option<f64> {
    let from = |path: &Path| {
        let Manifest { sweep: earlier, machines, .. } = Manifest::read(path).ok()?;
        let earlier = earlier.filter(|earlier| earlier.devices == sweep.devices.kind())?;
        let then = machines.iter().find(|one| one.host == machine.host)?;
        estimate::correction(&Folder::read(path).ok()?.trials, &earlier.benchmark, then)
    };
    from(&Path::new("results").join(&sweep.name)).or_else(|| {
        Average::Median
            .of(fs::read_dir("results").ok()?.flatten().filter_map(|one| from(&one.path())))
    })
}

fn commands(configuration: &Configuration, plan: &Plan, machine: &Machine) -> Result<Vec<String>> {
    let Some(stack) = Stack::of(configuration, &machine.disks, Usage::TRIAL) else {
        return Ok(Vec::new());
    };
    let disks =
        stack.drives(&machine.disks).iter().map(|disk| shell_word(&disk.path).into()).collect();
    let site = &Site::default();
    let job = stack.trial_job(Token::NIL, &plan.benchmark.workloads, site);
    let (mut steps, repair) = (stack.steps_for(job).map_err(Error::msg)?, stack.repair());
    for task in plan.benchmark.workloads.iter().filter_map(Workload::task).sorted().dedup() {
        let procedure = repair.iter().filter_map(|repair| repair.procedure(task));
        steps.extend(
            procedure.flat_map(|one| [&one.fail, &one.start, &one.stop]).flatten().cloned(),
        );
    }
    Ok(stack.describe(&steps, Token::NIL, disks))
}

/// All that a shell will run, for the user to read first.
fn shell_commands(sweep: &Sweep, plan: &Plan) -> Vec<String> {
    const RIGHTS: &str = "with your rights, root's on disks";
    let mut lines = Vec::new();
    let mut show = |what: &str, how: &str, commands: &[String]| {
        if !commands.is_empty() {
            lines.push(format!("\nThe {what}, which a shell runs {how}:"));
            let each = commands.iter().flat_map(|command| command.lines());
            lines.extend(each.map(|line| format!("  {}", printable(line))));
        }
    };
    show("before_trial hook", RIGHTS, &sweep.hooks.before_trial);
    show("after_mount hook", RIGHTS, &sweep.hooks.after_mount);
    for workload in &plan.benchmark.workloads {
        if let Load::Command(load) = &workload.load {
            let how = load.user.as_ref().map_or(RIGHTS.into(), |user| format!("as {user}"));
            let name = &workload.name;
            show(&format!("prepare of {name}"), &how, &load.prepare);
            show(&format!("command of {name}"), &how, std::slice::from_ref(&load.command));
            show(&format!("cleanup of {name}"), &how, &load.cleanup);
        }
    }
    show("after_trial hook", RIGHTS, &sweep.hooks.after_trial);
    lines
}

/// Each reason once, with the configurations that it rules out.
fn skips(plan: &Plan, names: &Names) -> Vec<String> {
    let mut by_reason = IndexMap::<&str, Vec<String>>::new();
    for skip in &plan.skipped {
        let name = printable(&format!("  {}", names.with_conditions(&skip.configuration)));
        by_reason.entry(&skip.reason).or_default().push(name);
    }
    let listed = |(reason, names): (&str, Vec<String>)| {
        format!("\n{}\n{}", terminal::paragraph("Skipped: ", reason), names.join("\n"))
    };
    by_reason.into_iter().map(listed).collect()
}

fn text(
    sweep: &Sweep,
    plan: &Plan,
    commands: &[Vec<String>],
    (names, known): (&Names, &str),
    cost: &Cost,
    calibrated: bool,
) -> String {
    let mut lines = vec!["Configurations:".to_owned()];
    for (configuration, commands) in plan.configurations.iter().zip(commands) {
        let mark = if plan.baselines.contains(configuration) { "  (baseline)" } else { "" };
        lines.push(printable(&format!("  {}{mark}", names.with_conditions(configuration))));
        lines.extend(commands.iter().map(|command| printable(&format!("      {command}"))));
    }
    lines.extend(skips(plan, names));
    let mut workloads = Table::new(["workload", "what it does"]);
    plan.benchmark
        .workloads
        .iter()
        .for_each(|one| workloads.push([one.name.clone(), one.to_string()]));
    lines.push(format!("{known}\n{}", terminal::table(&workloads)));
    lines.extend(shell_commands(sweep, plan));
    let all = plan.configurations.len() * plan.benchmark.repeats as usize;
    let summary = format!(
        "{}, {} skipped, {}: {}{}. About {}, {}.",
        counted(plan.configurations.len(), "configuration"),
        plan.skipped.len(),
        counted(plan.benchmark.repeats as usize, "repeat"),
        counted(cost.trials, "trial"),
        if cost.trials < all {
            format!(" of {all}, chosen by a search under the budget")
        } else if sweep.settings.settling.auto {
            ", and then more of those that can still win".into()
        } else {
            String::new()
        },
        roughly(cost.seconds),
        if calibrated {
            "going by this machine's earlier trials"
        } else {
            "as a guess from typical disks"
        },
    );
    let wear =
        cost.ssd_writes.map(|size| format!(" It writes about {} to each SSD.", size.rounded()));
    let most = (cost.most_seconds > cost.seconds).then(|| {
        format!(
            " If nothing settles, `max_repeats` ends it after {} at most.",
            roughly(cost.most_seconds)
        )
    });
    let summary = summary + &most.unwrap_or_default() + &wear.unwrap_or_default();
    lines.push(format!("\n{}\n", terminal::paragraph("", &summary)));
    lines.join("\n")
}
