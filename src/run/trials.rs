//! The loop over a sweep's trials.

use anyhow::Result;

use super::{Schedule, Tally};
use crate::{
    host::signals,
    model::{ArrayState, Axis, Flag, Status, Trial, varying_axes},
    store::Writer,
    trial::{Event, Rig, TrialOutcome, TrialRequest},
};

/// Runs what is left of a sweep, and saves each trial as it ends. `request` holds what all trials
/// share.
pub fn run_trials(
    schedule: &mut Schedule,
    mut request: TrialRequest,
    rig: &mut dyn Rig,
    writer: &mut Writer,
    tell: &mut dyn FnMut(Event),
) -> Result<()> {
    let axes = varying_axes(&schedule.plan.configurations);
    while let Some((slot, stage)) = schedule.next() {
        signals::check()?;
        request.configuration = schedule.plan.configurations[slot.configuration].clone();
        request.repeat = slot.repeat;
        let label = schedule.names.with_conditions(&request.configuration);
        let Tally { done, total, forecast } = schedule.tally(Some(slot));
        let repeat = slot.repeat;
        tell(Event::TrialStarted { label: label.clone(), repeat, done, total, forecast });

        let TrialOutcome { trial, stop } = rig.trial(&request, &mut |event| match event {
            Event::Printed { workload, text } => {
                let heading = format!("{label}, repeat {repeat}: {workload}");
                if let Err(error) = writer.note_output(&heading, &text) {
                    tell(Event::Warning(format!("{error:#}")));
                }
            }
            other => tell(other),
        })?;
        let was_cut_short = |status| status == Status::Failed && signals::is_coming();
        if let Some(mut trial) = trial.filter(|trial| !was_cut_short(trial.status)) {
            trial.label = Some(request.configuration.label(&axes));
            trial.stage = stage;
            // What the sweep has asked for is no alarm.
            let intended: &[Flag] = match trial.configuration.typed(&Axis::State) {
                Some(ArrayState::Degraded) => &[Flag::Degraded],
                Some(ArrayState::Rebuilding) => &[Flag::Degraded, Flag::Syncing],
                _ => &[],
            };
            for measurement in &mut trial.measurements {
                measurement.flags.retain(|flag| !intended.contains(flag));
                measurement.flags.extend(request.emulated.then_some(Flag::Emulated));
            }
            writer.append(std::slice::from_ref(&trial))?;
            if schedule.record(slot, &trial) {
                tell(Event::Warning(format!(
                    "{label}, repeat {repeat}: {}, so it will be measured again",
                    disturbance(&trial)
                )));
            }
            tell(Event::TrialEnded {
                failure: trial.reason.filter(|_| trial.status == Status::Failed),
            });
        }
        if let Some(stop) = stop {
            return Err(stop.into_error());
        }
        signals::check()?;
    }
    Ok(())
}

/// What disturbed a trial, as far as its checks could name it.
fn disturbance(trial: &Trial) -> String {
    let mut measurements = trial.measurements.iter();
    let found = measurements.find_map(|one| Some((one, trial.disqualifier(one)?)));
    found.map_or("it was disturbed".into(), |(one, flag)| {
        let notes: String = one.notes.iter().map(|note| format!(" ({note})")).collect();
        format!("{} {}{notes}", one.workload, flag.meaning())
    })
}
