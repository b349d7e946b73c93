//! YAML as a tree of text, whose nodes can be traced back to their line.
//!
//! serde_yaml tells a position only in an error. So nodes are numbered as they are read, and a
//! node's position comes from reading again and failing on purpose at its number.

use std::{cell::RefCell, collections::HashSet, fmt};

use libyaml::{Event, Parser};
use regex::Regex;
use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};

/// Aliases can make a small file expand without end.
const MOST_EXPANDED: usize = 16 << 20;
const NODE_COST: usize = 64;
const MOST_VALUES: usize = 200_000;
const DEEPEST: usize = 32;
const LONGEST_NUMBER: usize = 100;

#[derive(Debug, Clone)]
pub struct Yaml {
    pub number: usize,
    pub content: Content,
}

#[derive(Debug, Clone)]
pub enum Content {
    Empty,
    /// As typed: `1.10` stays `1.10`.
    Text(String),
    List(Vec<Yaml>),
    Map(Vec<(Yaml, Yaml)>),
}

#[derive(Default)]
struct Reading {
    nodes: usize,
    cost: usize,
    /// Scalars that YAML takes for numbers or booleans, which a second reading keeps as text.
    typed: HashSet<usize>,
    halt_at: Option<usize>,
}

pub fn parse(text: &str) -> Result<Yaml, serde_yaml::Error> {
    refuse_the_slow(text).map_err(serde_yaml::Error::custom)?;
    let first = RefCell::default();
    read(text, &first)?;
    read(text, &RefCell::new(Reading { typed: first.into_inner().typed, ..Reading::default() }))
}

/// serde_yaml scans a whole text before any limit applies, and a few shapes take it quadratic time.
/// Its own parser goes first here, one event at a time, so both agree on what is inside quotes.
fn refuse_the_slow(text: &str) -> Result<(), String> {
    let no_directives = || Err("remove its %TAG directives".into());
    if text.matches("%TAG").count() > DEEPEST {
        return no_directives();
    }
    let (mut depth, mut values) = (0, 0);
    // serde_yaml stops at the same syntax error, and has the words for it.
    for event in
        Parser::new(text.as_bytes()).map_err(|error| error.to_string())?.into_iter().flatten()
    {
        values += usize::from(!matches!(event, Event::SequenceEnd | Event::MappingEnd));
        match event {
            _ if values > MOST_VALUES => return Err("it has over 200,000 values".into()),
            Event::SequenceStart { .. } | Event::MappingStart { .. } if depth == DEEPEST => {
                return Err(format!("lists and maps are nested over {DEEPEST} deep"));
            }
            Event::SequenceStart { .. } | Event::MappingStart { .. } => depth += 1,
            Event::SequenceEnd | Event::MappingEnd => depth -= 1,
            Event::DocumentStart { tags, .. } if !tags.is_empty() => return no_directives(),
            // Each alias of it would be converted anew, at no cost that is counted.
            Event::Scalar { value, .. } if is_endless_number(&value) => {
                return Err(format!("a number has over {LONGEST_NUMBER} digits"));
            }
            _ => {}
        }
    }
    Ok(())
}

fn is_endless_number(text: &str) -> bool {
    let is_numeral = |byte: u8| byte.is_ascii_digit() || b"+-.eExob".contains(&byte);
    text.len() > LONGEST_NUMBER
        && text.bytes().rev().skip(32).all(is_numeral)
        && text.bytes().filter(u8::is_ascii_digit).count() > LONGEST_NUMBER
}

/// The line of a node, from 1.
pub fn line(text: &str, number: usize) -> Option<usize> {
    let reading = RefCell::new(Reading { halt_at: Some(number), ..Reading::default() });
    Some(read(text, &reading).err()?.location()?.line())
}

/// The numbers of the unquoted values that follow another with only a comma between. A sign is put
/// behind each such comma, and the values that then start with it are the ones.
pub fn behind_commas(text: &str) -> HashSet<usize> {
    const SIGN: char = '\u{e000}';
    fn collect(Yaml { number, content }: &Yaml, found: &mut HashSet<usize>) {
        match content {
            Content::Text(text) if text.starts_with(SIGN) => found.extend([number]),
            Content::List(items) => items.iter().for_each(|item| collect(item, found)),
            Content::Map(pairs) => pairs.iter().for_each(|(_, value)| collect(value, found)),
            _ => {}
        }
    }
    let mut found = HashSet::new();
    if let Ok(commas) = Regex::new(r#"([^\s"'\]}],)([\w/-])"#)
        && commas.is_match(text)
        && let Ok(signed) =
            read(&commas.replace_all(text, format!("$1{SIGN}$2")), &RefCell::default())
    {
        collect(&signed, &mut found);
    }
    found
}

fn read(text: &str, reading: &RefCell<Reading>) -> Result<Yaml, serde_yaml::Error> {
    Next(reading).deserialize(serde_yaml::Deserializer::from_str(text))
}

#[derive(Clone, Copy)]
struct Next<'a>(&'a RefCell<Reading>);

struct Halt;

impl Visitor<'_> for Halt {
    type Value = Content;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("nothing")
    }
}

impl<'de> DeserializeSeed<'de> for Next<'_> {
    type Value = Yaml;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Yaml, D::Error> {
        let mut reading = self.0.borrow_mut();
        reading.nodes += 1;
        reading.cost += NODE_COST;
        if reading.cost > MOST_EXPANDED {
            return Err(Error::custom("its aliases expand to too much"));
        }
        let number = reading.nodes;
        let (halt, typed) = (reading.halt_at == Some(number), reading.typed.contains(&number));
        drop(reading);
        let content = match (halt, typed) {
            (true, _) => deserializer.deserialize_any(Halt),
            (_, true) => deserializer.deserialize_str(self),
            _ => deserializer.deserialize_any(self),
        };
        Ok(Yaml { number, content: content? })
    }
}

macro_rules! typed_scalars {
    ($($method:ident $type:ty),+) => {$(
        fn $method<E>(self, _: $type) -> Result<Content, E> {
            let reading = &mut *self.0.borrow_mut();
            reading.typed.insert(reading.nodes);
            Ok(Content::Empty)
        }
    )+};
}

impl<'de> Visitor<'de> for Next<'_> {
    type Value = Content;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value without a !tag; quote text that starts with `!`")
    }

    typed_scalars!(
        visit_bool bool, visit_i64 i64, visit_u64 u64, visit_i128 i128, visit_u128 u128,
        visit_f64 f64
    );

    fn visit_unit<E>(self) -> Result<Content, E> {
        Ok(Content::Empty)
    }

    fn visit_none<E>(self) -> Result<Content, E> {
        Ok(Content::Empty)
    }

    fn visit_str<E>(self, text: &str) -> Result<Content, E> {
        self.0.borrow_mut().cost += text.len();
        let text = text.trim();
        Ok(if text.is_empty() { Content::Empty } else { Content::Text(text.into()) })
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Content, A::Error> {
        let items = std::iter::from_fn(|| list.next_element_seed(self).transpose());
        items.collect::<Result<_, _>>().map(Content::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Content, A::Error> {
        let entries = std::iter::from_fn(|| map.next_entry_seed(self, self).transpose());
        entries.collect::<Result<_, _>>().map(Content::Map)
    }
}
