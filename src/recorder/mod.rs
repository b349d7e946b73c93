//! Watches a live device, and boils its requests down to a recording in bounded memory.

mod counters;
mod depth;
mod heat;
mod load_file;
mod mix;
mod peak;
mod sampling;
mod streams;
mod traced;

use std::time::{Duration, Instant, SystemTime};

use anyhow::{Result, ensure};
use counters::{Coarse, Counters};
use mix::{Mix, Place, Totals};
use peak::Peak;
use traced::Traced;

use crate::{
    host::{BlockDevice, md, mounts, signals, zfs},
    model::{Recording, Size, Skew, spelling},
};

/// The kernel's trace buffers must hold what comes meanwhile.
const PAUSE: Duration = Duration::from_millis(50);
/// Fewer are a stray probe or a journal's tick, and no load.
const FEWEST_REQUESTS: u64 = 20;

/// A way of seeing a device's requests.
trait Source {
    /// Adds those since the last call.
    fn collect(&mut self, mix: &mut Mix) -> Result<()>;
    fn finish(&mut self) -> Result<Findings>;
}

/// What a source knows beyond the mix.
struct Findings {
    depth: f64,
    flushes: u64,
    /// `None` if it cannot see where requests go.
    locality: Option<Locality>,
    /// What it could not see, in sentences.
    blind_spots: Vec<String>,
}

struct Locality {
    streams: f64,
    footprint: Size,
    hot: Skew,
    hot_grain: Option<Size>,
}

pub struct Recorder {
    device: BlockDevice,
    source: Box<dyn Source>,
}

/// A recording, and how it came about.
pub struct Observation {
    recording: Recording,
    device: BlockDevice,
    began: SystemTime,
    elapsed: Duration,
    requests: u64,
    peak: Peak,
    pub caveats: Vec<String>,
}

impl Recorder {
    pub fn tracing(device: BlockDevice) -> Result<Self> {
        Ok(Self { source: Box::new(Traced::start(&device)?), device })
    }

    pub fn counting(device: BlockDevice) -> Result<Self> {
        Ok(Self { source: Box::new(Coarse::start(&device)?), device })
    }

    /// A signal ends it early. `progress` is told the time so far.
    pub fn watch(mut self, duration: Duration, progress: impl Fn(Duration)) -> Result<Observation> {
        let (began, start) = (SystemTime::now(), Instant::now());
        let (mut mix, mut peak) = (Mix::default(), Peak::within(duration));
        let (mut elapsed, mut caveats) = (Duration::ZERO, Vec::new());
        while elapsed < duration && signals::check().is_ok() {
            std::thread::sleep(PAUSE.min(duration - elapsed));
            elapsed = start.elapsed();
            if let Err(error) = self.source.collect(&mut mix) {
                caveats.push(format!("The recording ended early: {error:#}."));
                break;
            }
            peak.note(elapsed, mix.totals());
            progress(elapsed);
        }
        let Findings { depth, flushes, locality, blind_spots } = self.source.finish()?;
        caveats.extend(blind_spots);
        let (device, totals) = (self.device, mix.totals());
        ensure!(
            totals.requests >= FEWEST_REQUESTS,
            "{device} was idle: {} in {}, so there is nothing to describe. Record it while it is \
             busy, or for longer",
            spelling::counted(totals.requests as usize, "request"),
            spelling::roughly(elapsed.as_secs_f64())
        );
        let writes = mix.writes() as f64;
        let cache = device.whole_disk().text("queue/write_cache");
        if writes > 0.0 && cache.as_deref() == Some("write through") {
            caveats.push(
                "The device has no write cache, so the kernel drops flushes before they can be \
                 seen. If the load syncs, set flushes_per_write by hand."
                    .into(),
            );
        }
        let larger = larger_whole(&device);
        caveats.extend(larger.iter().map(|whole| {
            format!(
                "{device} is one member of {whole}, and sees only a share of its load, often in \
                 smaller requests. So the load file has no peak, and reports give no headroom."
            )
        }));
        let whole = |figure: f64, most| (figure.round() as u64).clamp(1, most);
        let flushes_per_write = if writes > 0.0 { flushes as f64 / writes } else { 0.0 };
        let mean = totals.over(elapsed);
        let recording = Recording {
            requests: mix.classes(),
            streams: locality.as_ref().map_or(1, |it| whole(it.streams, Recording::MOST_STREAMS)),
            depth: whole(depth, Recording::DEEPEST),
            flushes_per_write: flushes_per_write.min(Recording::MOST_FLUSHES_PER_WRITE),
            footprint: locality.as_ref().map(|it| it.footprint),
            hot_grain: locality.as_ref().and_then(|it| it.hot_grain),
            hot: locality.map(|it| it.hot).unwrap_or_default(),
            mean: Some(mean),
            peak: larger.is_none().then(|| peak.at_least(mean)),
        };
        let requests = totals.requests;
        Ok(Observation { recording, device, began, elapsed, requests, peak, caveats })
    }
}

/// The array, pool or filesystem that stands on this device and on other disks too.
fn larger_whole(device: &BlockDevice) -> Option<String> {
    let arrays = BlockDevice::all()
        .into_iter()
        .filter(md::is_array)
        .map(|array| (array.to_string(), array.slaves()));
    let pools =
        zfs::pools().into_iter().map(|pool| (format!("the pool {}", pool.name), pool.devices()));
    let mounted = mounts::all().unwrap_or_default().into_iter();
    let mounted = mounted
        .map(|mount| (format!("the filesystem on {}", mount.point.display()), mount.devices));
    let stands_on_it = |member: &BlockDevice| {
        member.with_lower_layers().iter().any(|one| one == device || one.whole_disk() == *device)
    };
    let is_larger = |members: &[BlockDevice]| {
        members.iter().any(stands_on_it) && !members.iter().all(stands_on_it)
    };
    arrays.chain(pools).chain(mounted).find(|(_, members)| is_larger(members)).map(|(name, _)| name)
}
