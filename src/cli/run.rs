use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::{
    clean,
    destination::Destination,
    output,
    plan::{correction, require_work},
    progress::Progress,
    publish,
    survey::{self, Survey},
    watch::Watch,
};
use crate::{
    analysis::Analysis,
    bench,
    host::signals,
    measure::loads::require_available,
    model::{
        Defaults, DeviceKind, Fault, Hooks, Machine, Settling, Shard, Skip, Status, bad_input,
        counted, shell_word,
    },
    plan::Plan,
    report::Report,
    run::{Extent, Pace, Schedule, resume, run_trials},
    scratch::Scratch,
    store::{Folder, Manifest, Results, SweepRecord, Writer},
    sweep::{Devices, Sweep, VirtualDisks},
    trial::{Local, Rig, TrialRequest, WithCheckups, rehearsal},
    vm::{Guest, Kernel},
};

/// Run or resume a sweep, say what to build, and write the report. Erases the sweep's disks
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  raidsweep run sweep.yaml --rehearse\n  sudo raidsweep run sweep.yaml\n  sudo raidsweep run sweep.yaml --settle"
)]
pub struct Args {
    /// The sweep file
    sweep: PathBuf,
    /// The result folder [default: results/NAME]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Build each configuration once in a guest, on small virtual disks, without the hooks
    #[arg(long, conflicts_with = "shard")]
    rehearse: bool,
    /// Run share K of N, into a result folder of its own [default: results/NAME-shard-K-of-N]
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    /// Add the trials that settle the verdicts, whatever the budget. For a set of shards, --out names
    /// one of them or the folder that holds them
    #[arg(long, conflicts_with = "rehearse")]
    settle: bool,
}

impl Args {
    pub fn run(self) -> Result<()> {
        refuse_result_folder(&self.sweep)?;
        let mut sweep = Sweep::load(&self.sweep)?;
        if self.shard.is_some() && sweep.budget.is_some() {
            let cause = "a search picks each trial from all before it, so it cannot be split; \
                         remove `budget` or --shard";
            return Err(sweep.error(&["budget"], cause));
        }
        let (mut machine, guest, defaults) = self.survey(&sweep)?;
        let mut plan = Plan::under(&sweep, &machine, defaults, None)?;
        require_work(&plan)?;
        if !self.rehearse {
            require_available(&plan.benchmark.workloads)?;
        }

        let destination = self.destination(&sweep, &machine)?;
        let folder = destination.folder.clone();
        signals::catch()?;
        let (mut writer, earlier) = Writer::open(&folder)?;
        let choice = earlier.as_ref().map(|earlier| resume::choice(earlier, &sweep));
        let (choice, reset) = choice.unwrap_or_default();
        let earlier = self.keep(earlier, &mut writer, &folder)?;
        if let Some(before) = earlier.as_ref().and_then(|earlier| earlier.manifest.sweep.as_ref()) {
            plan = Plan::under(
                &sweep,
                &machine,
                before.defaults.clone(),
                Some(before.benchmark.size),
            )?;
        }
        if self.rehearse {
            plan.notes.extend(rehearsal::shrink_benchmark(&mut plan.benchmark));
            (sweep.hooks, sweep.budget) = (Hooks::default(), None);
        }
        let Settling { auto, max_repeats } = sweep.settings.settling;
        if auto && destination.shard.is_some() {
            plan.benchmark.repeats = Settling::SHARDED_REPEATS.min(max_repeats);
        }
        plan.notes.iter().for_each(|note| output::warn(note));
        let record = self.record(&sweep, &plan, destination.shard)?;
        if let Some(earlier) = &earlier {
            resume::require_comparable(&folder, earlier, &record, &machine)?;
        }
        let engine = resume::engine(earlier.as_ref(), bench::named_engine()?)?;
        machine.engine = Some(engine);
        let mut manifest = Manifest::new(&sweep.name);
        manifest.machines = resume::machines(earlier.as_ref(), &machine);
        (manifest.sweep, manifest.choice) = (Some(record.clone()), choice);
        (manifest.candidates, manifest.skipped) =
            (plan.configurations.clone(), plan.skipped.clone());
        manifest.pool_with(&folder, &destination.peers)?;
        let so_far = Folder {
            manifest: manifest.clone(),
            trials: earlier.iter().flat_map(|earlier| earlier.trials.clone()).collect(),
            warnings: Vec::new(),
        };
        let peers = destination.peers.iter().map(|peer| Folder::read(peer));
        let folders = [Ok(so_far)].into_iter().chain(peers).collect::<Result<_>>()?;
        let mut schedule = Schedule::new(
            &plan,
            Results::pool(&destination.all(), folders)?,
            self.extent(&record, earlier.is_some()),
            Pace::new(&plan, &machine, correction(&sweep, &machine).filter(|_| !self.rehearse)),
        )?;
        if let Some(earlier) = &earlier {
            schedule.resume_after(&earlier.trials);
            earlier.warnings.iter().for_each(|warning| output::warn(warning));
            output::note(&format!(
                "Resuming {} after {}",
                folder.display(),
                counted(schedule.tally(None).done, "trial")
            ));
        }
        reset.iter().for_each(|notice| output::note(notice));
        if guest.is_none() {
            clean::recover_before_a_run()?;
        }

        let phase = if guest.is_some() { "Booting the guest" } else { "Checking the devices" };
        let (workloads, so_far) = (&plan.benchmark.workloads, schedule.tally(None));
        let mut watch = Watch::begin(&destination, workloads, &machine.host, so_far, phase)?;
        let mut progress = Progress::new(phase);
        let mut rig = rig(&sweep, guest, &machine, &folder)
            .inspect_err(|error| watch.end(so_far.done, Some(error)))?;
        let mut measure = || {
            publish::withdraw_script(&folder)?;
            writer.save(&manifest)?;
            let request = TrialRequest {
                host: machine.host.clone(),
                configuration: Default::default(),
                disks: machine.disks.clone(),
                repeat: 0,
                workloads: plan.benchmark.workloads.clone(),
                engine,
                method: plan.defaults.method,
                timeout: sweep.timeout,
                hooks: sweep.hooks.clone(),
                emulated: record.devices.is_emulated(),
                rehearsal: self.rehearse,
            };
            run_trials(&mut schedule, request, &mut *rig, &mut writer, &mut |event| {
                watch.see(&event);
                progress.show(event)
            })
        };
        let measured = measure();
        let finished = rig.finish();
        drop(progress);
        let concluded = self.conclude(&destination, schedule.failures);
        watch.end(schedule.tally(None).done, measured.as_ref().and(finished.as_ref()).err());
        // The first error is the one that the exit status tells of.
        let mut errors = [measured, finished, concluded].into_iter().filter_map(Result::err);
        let Some(first) = errors.next() else { return Ok(()) };
        errors.for_each(|error| output::warn(&format!("{error:#}")));
        if Fault::is_interruption(&first) {
            output::note("The same command goes on from here.");
        }
        Err(first)
    }

    fn destination(&self, sweep: &Sweep, machine: &Machine) -> Result<Destination> {
        let mut destination = Destination::new(&sweep.name, self.out.as_deref(), self.shard);
        if self.rehearse {
            destination.folder.push("rehearsal");
        }
        match self.settle {
            true => destination.pooled(&sweep.name, &machine.host, self.out.is_none()),
            false => Ok(destination),
        }
    }

    fn extent(&self, record: &SweepRecord, resumes: bool) -> Extent {
        // What a search left unmeasured is measured only if it threatens the verdict.
        let passes_budget = self.settle && resumes && record.budget.is_some();
        // One shard has too few of the trials to tell what can still win.
        let is_auto = record.settling.auto && record.shard.is_none() && !self.rehearse;
        Extent {
            shard: record.shard,
            budget: record.budget.filter(|_| !passes_budget),
            follows_plan: !passes_budget,
            settles: self.settle || is_auto,
            retakes: !self.rehearse,
        }
    }

    /// The machine that runs the trials, its disks if it is a guest, and the real disks' defaults.
    fn survey(&self, sweep: &Sweep) -> Result<(Machine, Option<VirtualDisks>, Defaults)> {
        let Survey { mut machine, mut obstacle } = Survey::of(sweep)?;
        let defaults = Plan::defaults(sweep, &machine);
        let mut guest = if let Devices::Vm(shape) = sweep.devices { Some(shape) } else { None };
        if self.rehearse {
            // What is wrong for the real disks should show now.
            Plan::new(sweep, &machine)?;
            let count = machine.disks.len();
            if count as u64 > VirtualDisks::MOST {
                return Err(bad_input!(
                    "a rehearsal has {} disks at most; rehearse with fewer",
                    VirtualDisks::MOST
                ));
            }
            let shape = *guest.insert(rehearsal::disks(&machine.disks));
            Survey { machine, obstacle } = Survey::of_guest(shape, survey::programs(sweep))?;
            // Only a little of each is used, so their size is no limit to the plan.
            machine.disks.iter_mut().for_each(|disk| disk.size = Default::default());
        }
        obstacle.map_or(Ok((machine, guest, defaults)), Err)
    }

    /// What the folder holds that this run goes on from.
    fn keep(
        &self,
        earlier: Option<Folder>,
        writer: &mut Writer,
        folder: &Path,
    ) -> Result<Option<Folder>> {
        let Some(earlier) = earlier else { return Ok(None) };
        let Some(before) = &earlier.manifest.sweep else {
            return Err(bad_input!(
                "{} holds imported results; choose another --out",
                folder.display()
            ));
        };
        if before.rehearsal != self.rehearse {
            return Err(bad_input!(
                "{} would mix a rehearsal with real results; choose another --out",
                folder.display()
            ));
        }
        if self.rehearse || !resume::has_results(&earlier) {
            writer.discard_trials()?;
            return Ok(None);
        }
        Ok(Some(earlier))
    }

    fn record(&self, sweep: &Sweep, plan: &Plan, shard: Option<Shard>) -> Result<SweepRecord> {
        Ok(SweepRecord {
            description: sweep.description.clone(),
            text: sweep.text().into(),
            path: Some(self.sweep.to_string_lossy().into()),
            matrix: serde_json::to_value(&sweep.matrix)?,
            seed: sweep.seed,
            devices: if self.rehearse { DeviceKind::Vm } else { sweep.devices.kind() },
            benchmark: plan.benchmark.clone(),
            hooks: sweep.hooks.clone(),
            goal: sweep.goal.clone(),
            criteria: sweep.criteria.clone(),
            settling: sweep.settings.settling,
            defaults: plan.defaults.clone(),
            baselines: plan.baselines.clone(),
            configurations: plan.configurations.len(),
            budget: sweep.budget,
            shard,
            rehearsal: self.rehearse,
        })
    }

    /// Reports on what there is, however the run ended.
    fn conclude(&self, destination: &Destination, failures: usize) -> Result<()> {
        let folder = &destination.folder;
        if !Manifest::exists_in(folder) {
            return Ok(());
        }
        let results = Results { running: None, ..Results::merge(&destination.all())? };
        let analysis = Analysis::as_decided(&results)?;
        let report = Report::new(&analysis);
        publish::all(&report, folder)?;
        let (failed, sound): (Vec<_>, Vec<_>) =
            results.trials.iter().partition(|trial| trial.status != Status::Ok);
        if self.rehearse {
            for Skip { configuration, reason } in &results.skipped {
                let name = analysis.names.with_conditions(configuration);
                output::note(&format!("skipped {name}: {reason}"));
            }
            output::print(format!(
                "Rehearsal: {} ok, {} failed, {} skipped\n",
                sound.len(),
                failed.len(),
                results.skipped.len()
            ))?;
        } else {
            output::print(format!("\n{}", report.summary()))?;
        }
        output::print(publish::paths(&report, folder))?;
        ensure!(
            failures == 0,
            "{} failed; the same command tries again",
            counted(failures, "trial")
        );
        Ok(())
    }
}

/// It is easily named in the place of its sweep file.
fn refuse_result_folder(path: &Path) -> Result<()> {
    if !Manifest::exists_in(path) {
        return Ok(());
    }
    let file = Manifest::read(path)?.sweep.and_then(|sweep| sweep.path);
    let (file, folder) = (file.unwrap_or("SWEEP".into()), path.to_string_lossy());
    Err(bad_input!(
        "{folder} is a result folder, and `run` takes a sweep file. To measure anew, name another \
         --out; to go on in it: raidsweep run {} --out {}",
        shell_word(&file),
        shell_word(&folder)
    ))
}

/// Takes the devices.
fn rig(
    sweep: &Sweep,
    guest: Option<VirtualDisks>,
    machine: &Machine,
    folder: &Path,
) -> Result<Box<dyn Rig>> {
    if let Some(shape) = guest {
        return Ok(Box::new(Guest::boot(&Kernel::find()?, shape, sweep.timeout)?));
    }
    let local = match sweep.devices {
        Devices::Loop { .. } => {
            Local::on_loops(&machine.disks).context("cannot make the loop devices")?
        }
        Devices::Directory(_) => Local::without_devices()?,
        _ => {
            let members = Scratch::acquire(&survey::disk_paths(sweep, &machine.host)?, folder)?;
            let rig = WithCheckups::new(Local::on_scratch(members)?, &machine.disks);
            return Ok(Box::new(rig));
        }
    };
    Ok(Box::new(local))
}
