//! Executes steps: authorises the writes, journals the undo, acts, and reads back.

use std::{collections::BTreeMap, time::Duration};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use uuid::Uuid;

use super::{ageing, bcache, chunks, follower::Follower, precondition::Treatment};
use crate::{
    host::{BlockDevice, Program, files, md, signals, sysfs, udev, zfs},
    model::{Size, Tracks},
    scratch::{Owned, Proof, Scratch},
    stack::{
        Action, Arg, Class, Devices, Names, OnFailure, Phase, Port, Purpose, ReadBack, Setting,
        Step, Undo,
    },
    trial::{
        Event,
        journal::{Journal, Pending},
        live::LiveStack,
    },
};

pub struct Executor<'a> {
    pub live: LiveStack<'a>,
    pub journal: &'a mut Journal,
    pub limit: Duration,
    pub tell: &'a mut dyn FnMut(Event),
    /// The values in force, as read back.
    pub effective: BTreeMap<String, String>,
    /// What a fill reached.
    pub fullness_percent: Option<f64>,
    /// The path of the trial's throw-away key.
    pub key_file: &'a str,
}

impl Executor<'_> {
    /// The start of every stack. From here on the members need their marks renewed.
    pub fn take_members(&mut self) -> Result<()> {
        Scratch::confirm_idle(self.live.members.iter().copied())?;
        self.live.members.iter().try_for_each(|member| member.confirm_untouched())?;
        self.journal_undo(&[Undo::RenewMarks])
    }

    /// Takes the next step of a build, after those that are `done`.
    pub fn build(&mut self, step: &Step, done: &[Step]) -> Result<()> {
        let names = Names::in_trial(self.live.token, Devices::from_iter([]), Purpose::Run);
        let Some((program, _)) = names.command(&step.action) else {
            return self.apply(step);
        };
        (self.tell)(Event::Activity(program));
        self.apply(step)?;
        // A program that writes a disk sets off udev's rules, which may have settings of their own.
        for tuning in done.iter().filter(|step| step.phase == Phase::Tune) {
            if self.verify(tuning).is_err() && tuning.has_devices(&self.live.devices()) {
                self.apply(&Step { undo: Vec::new(), ..tuning.clone() })?;
            }
        }
        Ok(())
    }

    pub fn apply(&mut self, step: &Step) -> Result<()> {
        signals::check()?;
        if step.needs_parameter.is_some_and(|name| !sysfs::parameter(name).exists()) {
            return Ok(());
        }
        let authorised = self.live.authorise(&step.action.writes())?;
        self.journal_undo(&step.undo)?;
        let mut act = || self.act(&step.action, &authorised);
        match step.on_failure {
            OnFailure::Stop => act()?,
            OnFailure::Retry => signals::retry(Duration::from_secs(10), act)?,
            OnFailure::GoOn => drop(act()),
        }
        self.verify(step)
    }

    pub fn verify(&mut self, step: &Step) -> Result<()> {
        if step.checks.is_empty() {
            return Ok(());
        }
        let (devices, mount_point) = (&self.live.devices(), &self.live.mount_point());
        let mut read_back =
            ReadBack { devices, mount_point, effective: &mut self.effective, is_production: false };
        step.checks.iter().try_for_each(|check| read_back.require(&**check))
    }

    fn journal_undo(&mut self, undos: &[Undo]) -> Result<()> {
        for undo in undos {
            let mut saved = Vec::new();
            if let Undo::Restore(attribute) = undo {
                let count = self.live.devices().of(Port::MEMBERS).len();
                for member in self.live.members.iter().take(count) {
                    let setting = Setting::of(Port::MEMBERS, member.device(), attribute)?;
                    saved.push((member.member().mark, setting.read()?));
                }
            }
            if let Undo::RestoreParameter(name) = undo {
                saved.push((Uuid::nil(), sysfs::read(&sysfs::parameter(name))?));
            }
            self.journal.trial()?.pending.push(Pending { undo: undo.clone(), saved });
        }
        if undos.is_empty() { Ok(()) } else { self.journal.save() }
    }

    /// `authorised` is its only way to a device.
    fn act(&mut self, action: &Action, authorised: &Devices<Owned>) -> Result<()> {
        let settings = |port: &Port, attribute: &str| -> Result<Vec<_>> {
            let of = |owned: &Owned| Setting::of(*port, owned.device(), attribute);
            authorised.of(*port).iter().map(of).collect()
        };
        match action {
            Action::Run { .. } => self.run_signing(action, authorised),
            Action::Map { on, node, tracks } => self.map(authorised.of(*on), *node, *tracks),
            Action::Bypass { on, node } => {
                let pairs = authorised.of(*on).iter().zip(authorised.of(Port::MEMBERS));
                let tables =
                    pairs.map(|(pieces, member)| bypass_table(pieces.device(), member.device()));
                self.load_tables(tables, *node)
            }
            Action::Mount { .. } => {
                files::create_folder(&self.live.mount_point())?;
                self.run(action, authorised)
            }
            Action::Unmount => self.run(action, authorised),
            Action::Link(port) => self.link(*port),
            Action::Set { port, attribute, value } => {
                settings(port, attribute)?.iter().try_for_each(|one| one.write(value))
            }
            Action::Reset { port, attribute } => {
                settings(port, attribute)?.iter().try_for_each(|one| one.write(&one.read()?))
            }
            Action::SetParameter { name, value } => sysfs::write(&sysfs::parameter(name), value),
            Action::Attach { backing, cache } => bcache::attach(
                authorised.first(*backing)?,
                authorised.first(*cache)?,
                self.live.token,
            ),
            Action::Discard(port, reach) => {
                Treatment::Discard.give(authorised.of(*port), *reach, self.live, self.follower())
            }
            Action::Fill(port, reach) => {
                Treatment::Fill.give(authorised.of(*port), *reach, self.live, self.follower())
            }
            Action::Wipe(port) => {
                let owned = authorised.first(*port)?;
                let Some(member) = self.live.member(owned.device()) else {
                    return self.run(action, authorised);
                };
                self.journal.set_signing(true)?;
                member.wipe_and_mark(owned)
            }
            // ZFS closes a device a moment after it has gone offline.
            Action::EraseEnds(port) => {
                signals::retry(Duration::from_secs(5), || authorised.first(*port)?.erase_ends())
            }
            Action::Populate(population) => {
                let root = self.live.mount_point();
                self.fullness_percent =
                    Some(ageing::populate(&root, *population, self.follower())?);
                Ok(())
            }
            Action::Reserve(size) => chunks::reserve(&self.live.mount_point(), *size),
            Action::AwaitSync => self.await_sync(),
            Action::AwaitRebuild(port) => self.await_rebuild(*port),
            Action::ReadBack => Ok(()),
        }
    }

    /// Runs a program that may put its signature in the place of a member's mark.
    fn run_signing(&mut self, action: &Action, authorised: &Devices<Owned>) -> Result<()> {
        let makes_array = action.new_array().is_some();
        let members = self.live.members.iter().map(|member| member.device());
        let quiet = udev::keep_away(members.filter(|_| makes_array))?;
        for owned in authorised.all().filter(|owned| owned.proof == Proof::Mark) {
            let member = self.live.member(owned.device()).context("only a member has a mark")?;
            self.journal.set_signing(true)?;
            member.lay_witnesses(owned, self.live.token)?;
        }
        if !makes_array && self.journal.ownership().signing {
            // Or udev's probe of the witnesses would hold the disk against the program.
            udev::settle();
        }
        self.program(action, authorised)?.run()?;
        drop(quiet);
        udev::settle();
        self.journal.set_signing(false)
    }

    fn run(&self, action: &Action, authorised: &Devices<Owned>) -> Result<()> {
        self.program(action, authorised)?.run()?;
        udev::settle();
        Ok(())
    }

    fn program(&self, action: &Action, authorised: &Devices<Owned>) -> Result<Program> {
        let devices = authorised.map(|one| one.device().to_string());
        let names = Names {
            key_file: self.key_file.into(),
            ..Names::in_trial(self.live.token, devices, Purpose::Run)
        };
        let action = self.with_printed_arguments(action.clone(), authorised)?;
        let (program, args) = names.command(&action).context("it has no program")?;
        // In an empty folder, a stray word among the user's options cannot name a file.
        let empty = self.journal.folder().join("empty");
        files::create_folder(&empty)?;
        Ok(Program::new(program, args).limit(self.limit).folder(&empty))
    }

    fn with_printed_arguments(
        &self,
        mut action: Action,
        authorised: &Devices<Owned>,
    ) -> Result<Action> {
        if let Action::Run { args, .. } = &mut action {
            for arg in args {
                if let Arg::Printed(printer) = arg {
                    *arg = self.program(printer, authorised)?.run()?.trim().into();
                }
            }
        }
        Ok(action)
    }

    /// The marks stay outside the mappings.
    fn map(&self, devices: &[Owned], node: u8, tracks: Tracks) -> Result<()> {
        let table = |device: &BlockDevice| {
            linear_table(device, &tracks.extents(Tracks::interior(device.size())))
        };
        self.load_tables(devices.iter().map(Owned::device).map(table), node)
    }

    /// udev is told to look for nothing inside the mappings.
    fn load_tables(&self, tables: impl Iterator<Item = String>, node: u8) -> Result<()> {
        let file = self.journal.folder().join("table");
        for (part, table) in tables.enumerate() {
            std::fs::write(&file, table)?;
            let name = self.live.token.mapping_name(node, part);
            let args = ["create", "--noudevrules", &name, &file.to_string_lossy()];
            Program::new("dmsetup", args).limit(self.limit).run()?;
        }
        Ok(())
    }

    fn link(&self, port: Port) -> Result<()> {
        let appeared = || Ok(self.live.devices().first(port)?.node());
        let (node, link) =
            (signals::retry(Duration::from_secs(30), appeared)?, self.live.mount_point());
        files::ignore_missing(std::fs::remove_file(&link), &link)?;
        std::os::unix::fs::symlink(node, link)?;
        udev::settle();
        Ok(())
    }

    fn follower(&mut self) -> Follower<'_> {
        Follower { limit: self.limit, tell: self.tell }
    }

    fn await_sync(&mut self) -> Result<()> {
        let all = self.live.devices();
        let arrays = all.of_class(Class::Array).cloned().collect_vec();
        let syncs = |array| md::is_syncing(array) && md::faulty_members(array).is_empty();
        let progress = || {
            let each =
                arrays.iter().filter_map(md::progress).map(|(done, total)| (done.0, total.0));
            each.min()
        };
        let name = self.live.token.name();
        if !zfs::is_imported(&name) {
            return self.follower().follow("initial sync", || arrays.iter().any(syncs), progress);
        }
        let resilvered = || Some(zfs::Pool::named(&name).ok()?.resilvered?.0);
        let most = all.of(Port::MEMBERS).first().map_or(0, |member| member.size().0);
        self.follower().follow(
            "resilver",
            || resilvered().is_some(),
            || Some((resilvered()?, most)),
        )
    }

    fn await_rebuild(&self, port: Port) -> Result<()> {
        let array = self.live.devices().first(port)?.clone();
        signals::retry(Duration::from_secs(10), || {
            let has_begun = md::is_rebuilding(&array) || md::missing_members(&array) == 0;
            ensure!(has_begun, "the rebuild did not start");
            Ok(())
        })
    }
}

/// For device-mapper: the extents of `device`, end to end.
fn linear_table(device: &BlockDevice, extents: &[std::ops::Range<u64>]) -> String {
    let mut next = 0;
    let line = |extent: &std::ops::Range<u64>| {
        let (start, length) = (next, (extent.end - extent.start) / Size::SECTOR);
        next += length;
        format!("{start} {length} linear {device} {}\n", extent.start / Size::SECTOR)
    };
    extents.iter().map(line).join("")
}

/// Reads and writes go to `pieces` and flushes to `disk`, each with no delay. A flush has no data.
fn bypass_table(pieces: &BlockDevice, disk: &BlockDevice) -> String {
    format!("0 {} delay {pieces} 0 0 {pieces} 0 0 {disk} 0 0\n", pieces.size().0 / Size::SECTOR)
}
