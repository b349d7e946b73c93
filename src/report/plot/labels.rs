//! Makes labels fit their room, and keeps them apart.

use itertools::Itertools;

use crate::{analysis::number_namesakes, model::spelling::printable};

/// About the width of a letter, for making room.
pub const LETTER: f64 = 7.2;
const SHORTEST_NAME: usize = 3;

pub fn text_width(text: &str) -> f64 {
    text.chars().count() as f64 * LETTER
}

pub fn widest(texts: impl IntoIterator<Item: AsRef<str>>) -> f64 {
    texts.into_iter().map(|text| text_width(text.as_ref())).fold(0.0, f64::max)
}

/// Labels differ in their values, so the name in `name=value` is cut first, and then the middle.
fn shortened(text: &str, room: f64) -> String {
    let (text, most) = (printable(text), (room / LETTER).max(3.0) as usize);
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

/// Each within the room, and no two alike.
pub fn fitted(labels: impl IntoIterator<Item: AsRef<str>>, room: f64) -> Vec<String> {
    let labels = labels.into_iter().collect_vec();
    let within = |room| labels.iter().map(|label| shortened(label.as_ref(), room)).collect_vec();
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
        let within = |letters: f64| shortened(label, (letters + 0.5) * LETTER);
        assert_eq!(within(43.0), label);
        assert_eq!(within(30.0), "32K stripe…=256 read_a…=1M xfs");
        assert_eq!(within(9.0), "32K … xfs");
        assert_eq!(shortened("a=b", 0.0), "a=b");
    }

    #[test]
    fn labels_that_differ_only_in_the_middle_stay_apart() {
        let labels = ["noatime,logbufs=2,nodiratime", "noatime,logbufs=8,nodiratime"];
        assert_eq!(fitted(labels, 11.5 * LETTER), ["noa…ime #1", "noa…ime #2"]);
    }
}
