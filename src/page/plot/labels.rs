//! Makes labels fit their room, and keeps them apart.

use std::sync::LazyLock;

use itertools::Itertools;
use plotters::style::{FontDesc, FontStyle, IntoFont, register_font};

use crate::{analysis::number_namesakes, model::printable};

const FONT: &str = "sans-serif";
pub const TEXT_SIZE: f64 = 15.5;
/// About the width of a letter.
const LETTER: f64 = 7.2;
const SHORTEST_NAME: usize = 3;

/// Our own, so that a server without any draws the same. Browsers' fonts are no wider.
pub fn font(size: f64) -> FontDesc<'static> {
    static REGISTERED: LazyLock<bool> = LazyLock::new(|| {
        [(FontStyle::Normal, dejavu::sans::regular()), (FontStyle::Bold, dejavu::sans::bold())]
            .into_iter()
            .all(|(style, bytes)| register_font(FONT, style, bytes).is_ok())
    });
    assert!(*REGISTERED, "the built-in font is damaged");
    (FONT, size).into_font()
}

pub fn text_width(text: &str) -> f64 {
    font(TEXT_SIZE).box_size(text).map_or(0.0, |(width, _)| width.into())
}

pub fn widest(texts: impl IntoIterator<Item: AsRef<str>>) -> f64 {
    texts.into_iter().map(|text| text_width(text.as_ref())).fold(0.0, f64::max)
}

fn shortened(text: &str, room: f64) -> String {
    let text = printable(text);
    let mut attempts = (4..=(room / LETTER) as usize + 8).rev().map(|most| cut_to(&text, most));
    attempts.find(|label| text_width(label) <= room).unwrap_or_else(|| cut_to(&text, 3))
}

/// Labels differ in their values, so the name in `name=value` is cut first, and then the middle.
fn cut_to(text: &str, most: usize) -> String {
    let with_names_of = |length: usize| {
        let cut = |word: &str| match word.split_once('=') {
            Some((name, value)) if name.chars().count() > length => {
                format!("{}…={value}", name.chars().take(length - 1).collect::<String>())
            }
            _ => word.to_owned(),
        };
        text.split(' ').map(cut).join(" ")
    };
    let mut attempts = (SHORTEST_NAME..=most).rev().map(with_names_of);
    attempts.find(|label| label.chars().count() <= most).unwrap_or_else(|| {
        let letters = with_names_of(SHORTEST_NAME).chars().collect_vec();
        let (head, tail) = (&letters[..most / 2], &letters[letters.len() - (most - 1) / 2..]);
        head.iter().chain(&['…']).chain(tail).collect()
    })
}

/// The words that all have are the first to go, but for those before a colon and after a count.
fn without_shared_words(labels: &[String]) -> Vec<String> {
    let words = |label: &str| label.split([' ', ',']).map(String::from).collect_vec();
    let all = labels.iter().map(|label| words(label)).collect_vec();
    let part = |part: &str| {
        let mut follows_count = false;
        let is_kept = |word: &&str| {
            let is_own = !all.iter().all(|own| own.iter().any(|other| other == word));
            let is_count = is_own && word.parse::<u64>().is_ok();
            std::mem::replace(&mut follows_count, is_count) || is_own
        };
        part.split(' ').filter(is_kept).join(" ")
    };
    let rest = |label: &String| {
        let (lead, name) = label.split_at(label.find(": ").map_or(0, |colon| colon + 2));
        let name = name.split(", ").map(part).filter(|part| !part.is_empty()).join(", ");
        (!name.is_empty()).then(|| format!("{lead}{name}"))
    };
    labels.iter().map(rest).collect::<Option<_>>().unwrap_or_else(|| labels.into())
}

/// Each within the room, and no two alike.
pub fn fitted(labels: impl IntoIterator<Item: AsRef<str>>, room: f64) -> Vec<String> {
    let mut labels = labels.into_iter().map(|label| label.as_ref().to_owned()).collect_vec();
    if widest(&labels) > room {
        labels = without_shared_words(&labels);
    }
    let within = |room| labels.iter().map(|label| shortened(label, room)).collect_vec();
    let mut short = within(room);
    if !short.iter().all_unique() {
        short = within(room - text_width(" #10"));
        number_namesakes(&mut short);
    }
    short
}

/// A title's lines. What is left after the second is shortened.
pub fn wrapped(title: &str, room: f64) -> Vec<String> {
    let title = printable(title);
    let mut lines = textwrap::wrap(&title, (room / LETTER) as usize).into_iter();
    let mut first = lines.by_ref().take(2).map(String::from).collect_vec();
    first.extend(Some(lines.join(" ")).filter(|rest| !rest.is_empty()));
    first.iter().map(|line| shortened(line, room)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_label_loses_its_axes_names_before_their_values() {
        let label = "32K stripe_cache_size=256 read_ahead=1M xfs";
        for fitting in [label, "32K stripe…=256 read_a…=1M xfs", "32K … xfs"] {
            assert_eq!(shortened(label, text_width(fitting)), fitting);
        }
        assert_eq!(shortened("a=b", 0.0), "a=b");
    }

    #[test]
    fn long_names_lose_what_they_share_first() {
        let names =
            ["db: RAID6 of 6 disks, 64K chunk, xfs", "db: RAID5 of 4 disks, 16K chunk, xfs"];
        let short = ["db: RAID6 6 disks, 64K", "db: RAID5 4 disks, 16K"];
        assert_eq!(fitted(names, widest(short)), short);
    }

    #[test]
    fn labels_that_differ_only_in_the_middle_stay_apart() {
        let labels = ["noatime,inode32,nodiratime", "noatime,inode64,nodiratime"];
        let room = text_width("noa…ime #10") + 1.0;
        assert_eq!(fitted(labels, room), ["noa…ime #1", "noa…ime #2"]);
    }
}
