//! Executes steps: checks the devices, journals the undo, acts, and reads back.

use std::{
    collections::BTreeMap,
    os::unix::fs::FileExt,
    sync::atomic::{AtomicU64, Ordering},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, anyhow, bail};
use itertools::Itertools;
use rand::Rng;

use super::{
    Event,
    journal::{Journal, Pending},
    live::LiveStack,
    read_back::{self, setting_of},
};
use crate::{
    bench::Buffer,
    host::{Program, files, md, mounts, signals, syscalls, udev},
    model::{Action, Arg, Phase, Size, Step, Target, Undo},
    scratch::{Scratch, Usage},
    stack::Purpose,
};

pub struct Executor<'a> {
    pub live: LiveStack<'a>,
    pub journal: &'a mut Journal,
    pub limit: Duration,
    pub tell: &'a mut dyn FnMut(Event),
    /// The values in force, as read back.
    pub effective: BTreeMap<String, String>,
}

impl Executor<'_> {
    pub fn apply(&mut self, step: &Step) -> Result<()> {
        signals::check()?;
        self.confirm_devices(step)?;
        self.journal_undo(step)?;
        if let Action::Run { program, .. } = &step.action
            && step.phase != Phase::Rebuild
        {
            (self.tell)(Event::Activity(program.clone()));
        }
        self.act(step)?;
        self.verify(step)
    }

    pub fn verify(&mut self, step: &Step) -> Result<()> {
        step.checks
            .iter()
            .try_for_each(|check| read_back::verify(check, self.live, &mut self.effective))
    }

    /// Whatever the step may write to must still be ours, and held by nobody else.
    fn confirm_devices(&self, step: &Step) -> Result<()> {
        let live = self.live;
        live.members.iter().try_for_each(|member| member.confirm_identity())?;
        if step.undo.contains(&Undo::RenewMarks) {
            Scratch::confirm_idle(live.members.iter().copied())?;
            return live.members.iter().try_for_each(|member| member.confirm_untouched());
        }
        let written = match (&step.action, step.phase) {
            (Action::WipeLastMember, _) => live.find(Target::LastMember)?,
            (
                Action::Run { args, .. },
                Phase::Array | Phase::Volume | Phase::Mkfs | Phase::Mount,
            ) => {
                let targets = args.iter().filter_map(|arg| match arg {
                    Arg::Device(target) | Arg::Confine(target) => Some(*target),
                    _ => None,
                });
                targets.dedup().map(|target| live.find(target)).flatten_ok().try_collect()?
            }
            _ => return Ok(()),
        };
        Usage::require_idle(&written.iter().collect_vec())
    }

    fn journal_undo(&mut self, step: &Step) -> Result<()> {
        for undo in &step.undo {
            let mut saved = Vec::new();
            if let Undo::Restore(attribute) = undo {
                for member in self.live.members {
                    let (disk, file) = setting_of(member.device(), attribute);
                    saved.push((member.member().mark, read_back::selected(&disk.read(&file)?)));
                }
            }
            self.journal.trial()?.pending.push(Pending { undo: undo.clone(), saved });
        }
        if step.undo.is_empty() { Ok(()) } else { self.journal.save() }
    }

    /// Without checks or journal: for a step whose undo is journalled already.
    pub fn act(&mut self, step: &Step) -> Result<()> {
        match &step.action {
            Action::Run { program, args } => self.run(step, program, args),
            Action::Set { target, attribute, value } => {
                self.live.find(*target)?.iter().try_for_each(|device| {
                    if *target == Target::Btrfs {
                        return mounts::write_btrfs(device, attribute, value);
                    }
                    let (disk, file) = setting_of(device, attribute);
                    disk.write(&file, value)
                })
            }
            Action::Discard(reach) => self.precondition("discard", *reach, false),
            Action::Fill(reach) => self.precondition("fill", *reach, true),
            Action::AwaitSync => self.await_sync(),
            Action::WipeLastMember => {
                self.journal.set_signed(false)?;
                self.live.members.last().context("the array has no member")?.wipe_and_mark()
            }
            Action::ReadBack => Ok(()),
        }
    }

    fn run(&mut self, step: &Step, program: &str, args: &[Arg]) -> Result<()> {
        if step.phase == Phase::Mount {
            files::create_folder(&self.live.mount_point())?;
        }
        // In an empty folder, a stray word among the user's options cannot name a file.
        let empty = self.journal.folder().join("empty");
        files::create_folder(&empty)?;
        let command = Program::new(program, self.live.names().words(args, Purpose::Run))
            .limit(self.limit)
            .folder(&empty);
        let creates_array = step.undo.contains(&Undo::StopArray);
        let quiet = udev::keep_away(self.live.devices().iter().filter(|_| creates_array))?;
        // md lets go of a failed member only once its requests have drained.
        let manages = matches!(step.phase, Phase::Degrade | Phase::Rebuild);
        signals::retry(Duration::from_secs(if manages { 5 } else { 0 }), || command.run())?;
        drop(quiet);
        udev::settle();
        if creates_array || step.phase == Phase::Mkfs || step.undo.contains(&Undo::RemoveVolume) {
            self.journal.set_signed(true)?;
        }
        Ok(())
    }

    fn await_sync(&mut self) -> Result<()> {
        let array = self.live.top()?;
        let progress = || md::progress(&array).map(|(done, total)| (done.0, total.0));
        self.follow(
            "initial sync",
            || md::is_syncing(&array) && md::faulty_members(&array).is_empty(),
            progress,
        )
    }

    /// Waits for work that may take hours. The time limit applies to its standing still.
    fn follow(
        &mut self,
        name: &str,
        busy: impl Fn() -> bool,
        progress: impl Fn() -> Option<(u64, u64)>,
    ) -> Result<()> {
        (self.tell)(Event::Activity(name.into()));
        let (mut last, mut moved) = (None, Instant::now());
        while busy() {
            signals::check()?;
            let now = progress();
            if let Some((done, total)) = now.filter(|_| now != last) {
                (self.tell)(Event::Advance(done / (total / 100).max(1)));
                (last, moved) = (now, Instant::now());
            }
            if moved.elapsed() > self.limit {
                bail!("the {name} stood still for the time limit; `timeout:` sets it");
            }
            thread::sleep(signals::GLANCE);
        }
        Ok(())
    }

    /// On all members at once. The mark stays, so that a crash leaves them recognisable.
    fn precondition(&mut self, name: &str, reach: Size, fills: bool) -> Result<()> {
        let piece = if fills { Size::mib(4) } else { Size::mib(1024) }.0;
        let range = |member: &Scratch| member.interior().start..member.interior().end.min(reach.0);
        let total: u64 =
            self.live.members.iter().map(|member| range(member).end - range(member).start).sum();
        let done = AtomicU64::new(0);
        let treat = |member: &Scratch| {
            let (file, range, mut random) =
                (member.open_for_writing()?, range(member), rand::rng());
            let mut buffer = Buffer::random(if fills { piece as usize } else { 0 }, &mut random);
            for offset in range.clone().step_by(piece as usize) {
                signals::check()?;
                let length = piece.min(range.end - offset);
                if fills {
                    buffer.refresh(random.next_u64());
                    file.write_all_at(&buffer.bytes()[..length as usize], offset)?;
                    // Little is left dirty, so that Ctrl-C need not wait for it.
                    if (offset / piece) % 16 == 15 {
                        file.sync_data()?;
                    }
                } else {
                    syscalls::discard(&file, offset..offset + length)?;
                }
                done.fetch_add(length, Ordering::Relaxed);
            }
            anyhow::Ok(file.sync_all()?)
        };
        let members = self.live.members;
        thread::scope(|scope| {
            let threads =
                members.iter().map(|member| (member, scope.spawn(|| treat(member)))).collect_vec();
            let busy = || threads.iter().any(|(_, thread)| !thread.is_finished());
            self.follow(name, busy, || Some((done.load(Ordering::Relaxed), total)))?;
            threads.into_iter().try_for_each(|(member, thread)| {
                let outcome = thread.join().map_err(|_| anyhow!("a thread panicked"))?;
                outcome.with_context(|| format!("cannot {name} {}", member.device()))
            })
        })
    }
}
