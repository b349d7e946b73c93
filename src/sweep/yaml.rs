//! YAML as a tree of text, whose nodes can be traced back to their line.
//!
//! serde_yaml tells a position only in an error. So nodes are numbered as they are read, and a
//! node's position comes from reading again and failing on purpose at its number.

use std::{cell::RefCell, collections::HashSet, fmt};

use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};

/// Aliases can make a small file expand without end.
const MOST_EXPANDED: usize = 16 << 20;
const NODE_COST: usize = 16;
const DEEPEST: usize = 32;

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
    // The scanner takes quadratic time over nested brackets, before any limit of its own.
    let mut depth = 0_usize;
    for byte in text.bytes() {
        depth = (depth + usize::from(b"[{".contains(&byte)))
            .saturating_sub(usize::from(b"]}".contains(&byte)));
        if depth > DEEPEST {
            return Err(Error::custom(format!("brackets are nested over {DEEPEST} deep")));
        }
    }
    let first = RefCell::default();
    read(text, &first)?;
    read(text, &RefCell::new(Reading { typed: first.into_inner().typed, ..Reading::default() }))
}

/// The line and column of a node, from 1.
pub fn position(text: &str, number: usize) -> Option<(usize, usize)> {
    let reading = RefCell::new(Reading { halt_at: Some(number), ..Reading::default() });
    let location = read(text, &reading).err()?.location()?;
    Some((location.line(), location.column()))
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
