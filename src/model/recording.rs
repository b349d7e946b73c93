//! The load on a live device, as a mix of requests. A load file holds one.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Size, Skew, TierKind, words};

words! {
    "snake_case";
    Direction {
        Read,
        Write,
    }
}

/// The requests of one direction and about one size.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct RequestClass {
    pub direction: Direction,
    pub size: Size,
    /// Of all requests, once scaled to the sum over the classes.
    pub percent: f64,
    /// How many begin where an earlier one ended.
    pub sequential_percent: f64,
    /// The others begin at a multiple of this.
    pub aligned: Size,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Throughput {
    pub requests_per_s: f64,
    pub bytes_per_s: f64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Recording {
    pub requests: Vec<RequestClass>,
    /// Sequential runs that go on side by side, in each direction.
    pub streams: u64,
    /// Requests in flight, while any is.
    pub depth: u64,
    pub flushes_per_write: f64,
    /// How much of the device was touched.
    pub footprint: Option<Size>,
    /// How the requests that are not sequential fall on that.
    #[serde(default, skip_serializing_if = "Skew::is_even")]
    pub hot: Skew,
    /// The size of the pieces in which hot data lies, if that is less than [`Skew::REGION`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hot_grain: Option<Size>,
    pub mean: Option<Throughput>,
    /// The most requests in any period, and the most bytes in any.
    pub peak: Option<Throughput>,
}

impl RequestClass {
    /// What `aligned` is when left out: the largest power of two that divides the size.
    pub fn natural_alignment(size: Size) -> Size {
        Size(1 << size.0.trailing_zeros())
    }

    /// In whole pages: a 4Kn disk refuses less, and filesystems serialise or buffer it.
    pub fn playable(self) -> Self {
        let pages = |size: Size| Size(size.0.next_multiple_of(Size::kib(4).0));
        Self { size: pages(self.size), aligned: pages(self.aligned), ..self }
    }
}

impl Recording {
    // Together they keep the buffers for playing one within 1G.
    pub const LARGEST_REQUEST: Size = Size::mib(4);
    pub const DEEPEST: u64 = 256;
    pub const MOST_STREAMS: u64 = 128;
    pub const MOST_FLUSHES_PER_WRITE: f64 = 100.0;

    pub fn mean_of(&self, figure: impl Fn(&RequestClass) -> f64) -> f64 {
        let sum: f64 = self.requests.iter().map(|class| class.percent * figure(class)).sum();
        sum / self.requests.iter().map(|class| class.percent).sum::<f64>()
    }

    pub fn read_percent(&self) -> f64 {
        self.mean_of(|class| if class.direction == Direction::Read { 100.0 } else { 0.0 })
    }

    pub fn sequential_percent(&self) -> f64 {
        self.mean_of(|class| class.sequential_percent)
    }

    /// The largest request that playing it makes.
    pub fn longest(&self) -> Size {
        self.requests.iter().map(|class| class.playable().size).max().unwrap_or_default()
    }

    /// `None` where too few requests are random for a cache to matter.
    pub fn hit_rates_in_words(&self) -> Option<String> {
        const SHARES: [f64; 4] = [0.05, 0.1, 0.25, 0.5];
        let footprint = self.footprint.filter(|_| self.sequential_percent() < 90.0)?;
        // Only so much of what the cache holds is there for being hot. The rest lay beside it.
        let rates = |useful: f64| {
            let each = SHARES.iter().map(|share| {
                let hot = self.hot.hit_rate(share * useful);
                let rate = hot + (1.0 - hot) * share * (1.0 - useful);
                let size = Size((share * footprint.0 as f64) as u64);
                format!("{:.0}% with {}", 100.0 * rate, size.rounded())
            });
            each.format(", ").to_string()
        };
        let chunk = TierKind::LVM_CHUNK;
        let by_lvm = self.hot_grain.filter(|grain| *grain < chunk).map(|grain| {
            let rates = rates(grain.0 as f64 / chunk.0 as f64);
            format!(" LVM's cache keeps whole chunks of {chunk}, and would serve {rates}.")
        });
        let (any, by_lvm) = (rates(1.0), by_lvm.unwrap_or_default());
        Some(format!("A cache would serve this much of the random requests: {any}.{by_lvm}"))
    }

    pub fn mean_request(&self) -> Size {
        Size(self.mean_of(|class| class.size.0 as f64).round() as u64)
    }
}
