//! A load file, as `record` wrote it or as someone has edited it.

use std::path::Path;

use anyhow::Result;
use itertools::Itertools;

use super::{Document, Node, skew};
use crate::{
    host::files,
    model::{Direction, Recording, RequestClass, Size, Skew, Throughput, spelling},
};

const LARGEST_FILE: Size = Size::kib(64);
const KEYS: [&str; 9] = [
    "requests",
    "streams",
    "depth",
    "flushes_per_write",
    "footprint",
    "hot",
    "hot_grain",
    "mean",
    "peak",
];

pub fn load(path: &Path) -> Result<Recording> {
    parse(&path.display().to_string(), &files::read_text(path, LARGEST_FILE)?)
}

fn parse(origin: &str, text: &str) -> Result<Recording> {
    let document = Document::parse(origin, text)?;
    let top = document.root().fields(&KEYS)?;
    let listed = top.require("requests")?;
    let mut requests: Vec<_> = listed.items()?.iter().map(class).try_collect()?;
    requests.retain(|class| class.percent > 0.0);
    if requests.is_empty() {
        return Err(listed.error("every share is 0%, so there is nothing to play"));
    }
    let count = |key, most| top.parse(key, |text| spelling::count(text, 1..=most));
    let [mean, peak] = ["mean", "peak"].map(|key| top.read(key, throughput));
    let (mean, peak) = (mean?, peak?);
    let exceeds = |(mean, peak): (Throughput, Throughput)| {
        mean.requests_per_s > peak.requests_per_s || mean.bytes_per_s > peak.bytes_per_s
    };
    if mean.zip(peak).is_some_and(exceeds) {
        return Err(top
            .require("peak")?
            .error("it is below the `mean`; raise it, or remove the `mean`"));
    }
    Ok(Recording {
        requests,
        streams: count("streams", Recording::MOST_STREAMS)?.unwrap_or(1),
        depth: count("depth", Recording::DEEPEST)?.unwrap_or(1),
        flushes_per_write: top.parse("flushes_per_write", flushes)?.unwrap_or(0.0),
        footprint: top.parse("footprint", super::data_size)?,
        hot: top.read("hot", skew::parse)?.unwrap_or_default(),
        hot_grain: top.parse("hot_grain", grain)?,
        mean,
        peak,
    })
}

fn grain(text: &str) -> Result<Size, String> {
    let is_fit =
        |size: &Size| size.0.is_power_of_two() && (Size::kib(4)..=Skew::REGION).contains(size);
    let unfit = || format!("`{text}` should be a power of two from 4K to {}", Skew::REGION);
    Some(text.parse()?).filter(is_fit).ok_or_else(unfit)
}

fn class(node: &Node) -> Result<RequestClass> {
    let fields = node.fields(&["read", "write", "share", "sequential", "aligned"])?;
    let (direction, size) = match (fields.get("read"), fields.get("write")) {
        (Some(size), None) => (Direction::Read, size.parse(sectors)?),
        (None, Some(size)) => (Direction::Write, size.parse(sectors)?),
        _ => return Err(node.error("give either `read:` or `write:`, with a size like 8K")),
    };
    Ok(RequestClass {
        direction,
        size,
        percent: fields.require("share")?.parse(spelling::percentage)?,
        sequential_percent: fields.parse("sequential", spelling::percentage)?.unwrap_or(0.0),
        aligned: fields.parse("aligned", sectors)?.unwrap_or(RequestClass::natural_alignment(size)),
    })
}

fn sectors(text: &str) -> Result<Size, String> {
    let largest = Recording::LARGEST_REQUEST;
    match text.parse::<Size>()? {
        size if (1..=largest.0).contains(&size.0) && size.0 % Size::SECTOR == 0 => Ok(size),
        _ => Err(format!("`{text}` should be whole sectors of 512B, and at most {largest}")),
    }
}

fn flushes(text: &str) -> Result<f64, String> {
    let most = Recording::MOST_FLUSHES_PER_WRITE;
    let count = text.parse().ok().filter(|count| (0.0..=most).contains(count));
    count.ok_or_else(|| format!("`{text}` should be a number from 0 to {most}, like 0.25"))
}

fn throughput(node: &Node) -> Result<Throughput> {
    let fields = node.fields(&["requests", "bytes"])?;
    let rate = |key, example, amount: fn(&str) -> Option<f64>| {
        fields.require(key)?.parse(|text| {
            let rate = amount(text.trim_end_matches("/s").trim());
            rate.filter(|rate| rate.is_normal() && *rate > 0.0)
                .ok_or_else(|| format!("`{text}` should be a rate above zero, like {example}"))
        })
    };
    Ok(Throughput {
        requests_per_s: rate("requests", "200/s", |text| text.parse().ok())?,
        bytes_per_s: rate("bytes", "50M/s", |text| Some(text.parse::<Size>().ok()?.0 as f64))?,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edited_file_needs_only_its_requests_and_their_shares_are_scaled() {
        let text = "Requests:\r\n- {Read: 8 KiB, share: 30 %}\r\n- {write: 96k, share: 10}\r\n\
                    - {write: 4K, share: 0%}\r\npeak: {requests: 20, bytes: 1.5 MiB/s}";
        let recording = parse("load", text).unwrap();
        assert_eq!((recording.read_percent(), recording.mean_request()), (75.0, Size::kib(30)));
        let alignments = recording.requests.iter().map(|class| class.aligned).collect_vec();
        assert_eq!(alignments, [Size::kib(8), Size::kib(32)]);
        assert_eq!(recording.peak.unwrap().bytes_per_s, 1_572_864.0);
    }

    #[test]
    fn a_mistake_is_named_with_its_line() {
        let good = "requests: [{read: 4K, share: 1%}]\n";
        for (text, complaint) in [
            ("", "load: this is empty"),
            ("depth: 4", "`requests:` is missing"),
            ("requests: [{read: 4K}]", "line 1: requests: `share:` is missing"),
            ("requests: [{read: 4K, share: 0%}]", "nothing to play"),
            ("requests: [{read: 4K, write: 4K, share: 9%}]", "either `read:` or `write:`"),
            ("requests: [{read: 70%, share: 9%}]", "is not a size"),
            ("requests: [{read: 0K, share: 9%}]", "whole sectors"),
            ("requests: [{read: 1G, share: 9%}]", "at most 4M"),
            (&format!("{good}dept: 4"), "line 2: dept: unknown key `dept`; did you mean `depth`"),
            (&format!("{good}depth: 0"), "from 1 to 256"),
            (&format!("{good}flushes_per_write: nan"), "from 0 to 100"),
            (&format!("{good}peak: {{requests: 0/s, bytes: 1M/s}}"), "above zero"),
            (
                &format!(
                    "{good}mean: {{requests: 9/s, bytes: 1M/s}}\npeak: {{requests: 8/s, bytes: 1M/s}}"
                ),
                "below the `mean`",
            ),
        ] {
            let error = parse("load", text).unwrap_err().to_string();
            assert!(error.contains(complaint), "{error}");
        }
    }
}
