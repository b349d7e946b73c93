//! The figures that results hold. Each is declared once, below; goals, rules, tables, plots and
//! exports follow from the declaration.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Mutex, PoisonError},
};

use derive_more::Display;
use serde::{Deserialize, Serialize};
use serde_with::{SerializeDisplay, skip_serializing_none};
use statrs::statistics::{Data, OrderStatistics, Statistics};

use super::{Flag, Size, Timeline};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Unit {
    BytesPerS,
    OpsPerS,
    Microseconds,
    Seconds,
    Bytes,
    Percent,
    Hours,
    Years,
    /// From 0 to 1.
    Chance,
    /// In whatever currency the prices were given.
    Money,
    /// A count, or a ratio.
    Number,
}

/// Which way a metric improves. Only one that has a direction can be named in a goal.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Better {
    Higher,
    Lower,
    Neither,
}

/// How the repeats of a configuration are summed up.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Average {
    Geometric,
    Median,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Declaration {
    /// As goals and rules spell it.
    pub name: &'static str,
    /// As headings and sentences spell it.
    pub title: &'static str,
    pub unit: Unit,
    pub better: Better,
    pub average: Average,
}

macro_rules! metrics {
    (
        stored { $($(#[doc = $doc:literal])* $stored:ident $field:ident $declared:tt;)+ }
        computed { $($(#[doc = $note:literal])* $computed:ident $formula:tt;)+ }
    ) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Display, SerializeDisplay)]
        #[display("{}", self.declaration().name)]
        pub enum Metric {
            $($stored,)+
            /// One that a sweep file declares for a command.
            Own(&'static Declaration),
            $($(#[doc = $note])* $computed,)+
        }

        /// One workload's figures. What was not measured is `None`.
        #[skip_serializing_none]
        #[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
        #[serde(default)]
        pub struct Measurement {
            pub workload: String,
            $($(#[doc = $doc])* pub $field: Option<f64>,)+
            /// A command's own metrics by name. Times are in microseconds.
            #[serde(skip_serializing_if = "BTreeMap::is_empty")]
            pub metrics: BTreeMap<String, f64>,
            pub flags: BTreeSet<Flag>,
            /// What a flag has no room for, such as the name of a slow member.
            #[serde(skip_serializing_if = "Vec::is_empty")]
            pub notes: Vec<String>,
            pub size: Option<Size>,
            pub files: Option<u64>,
            pub timeline: Option<Box<Timeline>>,
        }

        impl Metric {
            /// Each with its column in an export, in the order of those.
            pub const STORED: &[(Self, &str)] = &[$((Self::$stored, stringify!($field))),+];
            pub const ALL: &[Self] = &[$(Self::$stored,)+ $(Self::$computed),+];

            /// For the manual. It is empty where the name says all.
            pub fn help(self) -> &'static str {
                match self {
                    $(Self::$stored => concat!($($doc),*),)+
                    Self::Own(_) => "",
                    $(Self::$computed => concat!($($note),*),)+
                }
            }

            pub fn declaration(self) -> &'static Declaration {
                match self {
                    $(Self::$stored => metrics!(@ $declared),)+
                    Self::Own(declared) => declared,
                    $(Self::$computed => metrics!(@ $formula),)+
                }
            }
        }

        impl Measurement {
            pub fn get(&self, metric: Metric) -> Option<f64> {
                match metric {
                    $(Metric::$stored => self.$field,)+
                    Metric::Own(declared) => self.metrics.get(declared.name).copied(),
                    Metric::Rate => self.rate(),
                    _ => None,
                }
            }

            pub fn set(&mut self, metric: Metric, value: Option<f64>) {
                match metric {
                    $(Metric::$stored => self.$field = value,)+
                    _ => {}
                }
            }
        }
    };
    (@ ($name:literal, $title:literal, $unit:ident, $better:ident, $average:ident)) => {
        &Declaration {
            name: $name,
            title: $title,
            unit: Unit::$unit,
            better: Better::$better,
            average: Average::$average,
        }
    };
}

metrics! {
    // A trial stores these for each workload. A new one goes at the end, so that no column moves.
    stored {
        BytesPerS bytes_per_s ("bytes_per_s", "rate", BytesPerS, Neither, Geometric);
        OpsPerS ops_per_s ("ops_per_s", "rate", OpsPerS, Neither, Geometric);
        Seconds seconds ("seconds", "time", Seconds, Neither, Median);
        /// The benchmark's own time, where 100% is one core. Kernel threads are not in it.
        Cpu cpu_percent ("cpu", "processor", Percent, Neither, Median);
        /// The latency of one request, to within 1%.
        P50 latency_p50_us ("p50", "p50 latency", Microseconds, Lower, Median);
        P99 latency_p99_us ("p99", "p99 latency", Microseconds, Lower, Median);
        P999 latency_p999_us ("p999", "p99.9 latency", Microseconds, Lower, Median);
        Max latency_max_us ("max", "max latency", Microseconds, Lower, Median);
        /// What reached the members.
        DiskRead disk_read_bytes ("disk_read", "disks read", Bytes, Neither, Median);
        DiskWritten disk_written_bytes ("disk_written", "disks wrote", Bytes, Neither, Median);
        /// What the members read beyond what the array was asked for.
        ParityRead parity_read_bytes ("parity_read", "parity read", Bytes, Neither, Median);
        /// Bytes written to the members for each byte that the workload wrote.
        Amplification write_amplification ("amplification", "disks wrote", Number, Neither, Median);
        /// The least loaded member's traffic over the busiest one's.
        Balance member_balance ("balance", "least busy disk", Number, Neither, Median);
        /// How much of the device lies between the data file's first and last block.
        Span span_percent ("span", "file spans", Percent, Neither, Median);
        /// The rate of a rebuild that ran meanwhile.
        RebuildRate rebuild_bytes_per_s ("rebuild_rate", "rebuild", BytesPerS, Neither, Median);
        /// How far into the device the data file lay, on average.
        Position position_percent ("position", "file lies at", Percent, Neither, Median);
        /// What `fullness` reached, as df counts it.
        Fullness fullness_percent ("fullness", "fullness", Percent, Neither, Median);
        /// The data file's unbroken runs of blocks.
        Extents extents_per_gib ("extents", "file fragments", Number, Neither, Median);
        /// How many requests were in flight, on average; for a job file, at the disks.
        Concurrency concurrency ("concurrency", "concurrency", Number, Neither, Median);
        /// The share of the reads that a cache or a special vdev served.
        TierHits tier_hit_percent ("tier_hits", "SSD served", Percent, Neither, Median);
        /// What a write-back cache had yet to write to the members when the timing ended.
        TierDirty tier_dirty_bytes ("tier_dirty", "dirty at the end", Bytes, Neither, Median);
        /// What reached the fast devices.
        FastRead fast_read_bytes ("fast_read", "SSDs read", Bytes, Neither, Median);
        FastWritten fast_written_bytes ("fast_written", "SSDs wrote", Bytes, Neither, Median);
        /// By how much the dirty data grew during the timing.
        TierDirtied tier_dirtied_bytes ("tier_dirtied", "newly dirty", Bytes, Neither, Median);
        /// Bytes written to the fast devices for each byte that the workload wrote.
        FastAmplification fast_amplification ("fast_amplification", "SSDs wrote", Number, Neither, Median);
        /// The rate for as long as a tier has room, over the rate that it sustains.
        Burst burst_ratio ("burst", "burst", Number, Neither, Median);
    }
    computed {
        /// A workload's bytes a second where it counts bytes, and else its operations.
        Rate ("rate", "rate", OpsPerS, Higher, Geometric);
        // The rest belong to a configuration, and not to a workload.
        /// How many drives may fail, whichever they are.
        Survives ("survives", "failed disks survived", Number, Higher, Median);
        /// The space with whole disks as members, after parity and padding.
        Usable ("usable", "usable size", Bytes, Higher, Median);
        /// For one whole disk on an idle array.
        RebuildTime ("rebuild_time", "rebuild time", Hours, Lower, Median);
        /// The yearly chance of losing everything.
        ArrayLoss ("array_loss", "chance of losing the array", Chance, Lower, Median);
        /// The yearly chance of that, or of unreadable sectors in a rebuild.
        DataLoss ("data_loss", "chance of losing data", Chance, Lower, Median);
        /// Of the drives that it uses, in any currency.
        Price ("price", "price", Money, Lower, Median);
        /// For each usable decimal TB.
        PricePerTb ("price_per_tb", "price for each TB", Money, Lower, Median);
        /// Of the most written SSD. A stack without any meets every rule on it.
        SsdLife ("ssd_life", "SSD life", Years, Higher, Median);
    }
}

impl Metric {
    /// Each declaration is kept once for the life of the process, like those of the table.
    pub fn own(name: &str, title: &str, unit: Unit, better: Better) -> Self {
        static DECLARED: Mutex<Vec<&Declaration>> = Mutex::new(Vec::new());
        let mut declared = DECLARED.lock().unwrap_or_else(PoisonError::into_inner);
        let is_it = |one: &&Declaration| {
            (one.name, one.title, one.unit, one.better) == (name, title, unit, better)
        };
        Self::Own(declared.iter().copied().find(is_it).unwrap_or_else(|| {
            let (name, title) = (name.to_owned().leak(), title.to_owned().leak());
            declared.push(Box::leak(
                Declaration { name, title, unit, better, average: Average::Median }.into(),
            ));
            declared[declared.len() - 1]
        }))
    }

    pub fn unit(self) -> Unit {
        self.declaration().unit
    }

    pub fn is_better_lower(self) -> bool {
        self.declaration().better == Better::Lower
    }

    pub fn is_of_configuration(self) -> bool {
        self >= Self::Survives
    }

    /// Those that goals and rules can name.
    pub fn directed() -> impl Iterator<Item = Self> {
        Self::ALL.iter().copied().filter(|one| one.declaration().better != Better::Neither)
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::directed().find(|one| one.declaration().name.eq_ignore_ascii_case(name))
    }

    /// `None` unless it is above zero, since scores are made of logarithms.
    pub fn value(self, measurement: &Measurement) -> Option<f64> {
        measurement.get(self).filter(|value| *value > 0.0)
    }

    /// The value, inverted where less is better.
    pub fn merit(self, measurement: &Measurement) -> Option<f64> {
        self.value(measurement)
            .map(|value| if self.is_better_lower() { value.recip() } else { value })
    }
}

impl Measurement {
    pub fn request_bytes(&self) -> Option<f64> {
        Some(self.bytes_per_s? / self.ops_per_s.filter(|rate| *rate > 0.0)?)
    }

    pub fn rate(&self) -> Option<f64> {
        self.bytes_per_s.or(self.ops_per_s).filter(|rate| *rate > 0.0)
    }
}

impl Average {
    /// `None` without values.
    pub fn of(self, values: impl IntoIterator<Item = f64>) -> Option<f64> {
        let mut values = Data::new(Vec::from_iter(values));
        let median =
            Some(OrderStatistics::median(&mut values)).filter(|median| !median.is_nan())?;
        // It is taken relative to the median, so that equal values give exactly themselves.
        let relative = values.iter().map(|value| value / median);
        Some(if self == Self::Median { median } else { median * relative.geometric_mean() })
    }
}
