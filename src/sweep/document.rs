//! Walks a YAML document, and makes errors that point at the line.

use std::{
    cell::OnceCell,
    collections::HashSet,
    path::{Path, PathBuf},
};

use anyhow::{Error, Result};

use super::yaml::{self, Content, Yaml};
use crate::model::{bad_input, spelling};

#[derive(Debug)]
pub struct Document {
    origin: String,
    text: String,
    root: Yaml,
    behind_commas: OnceCell<HashSet<usize>>,
}

#[derive(Clone)]
pub struct Node<'a> {
    document: &'a Document,
    content: &'a Content,
    /// The node to point at: a map's value is blamed on its key's line.
    number: usize,
    path: String,
}

/// A map whose keys have been checked.
pub struct Fields<'a> {
    map: Node<'a>,
    entries: Vec<(&'static str, Node<'a>)>,
}

impl Document {
    pub fn parse(origin: &str, text: &str) -> Result<Self> {
        let root = yaml::parse(text).map_err(|error| {
            let line = error.location().map(|location| location.line());
            let source = line.and_then(|line| text.lines().nth(line.saturating_sub(1)));
            let hint = match source {
                Some(source) if source.contains('\t') => "; indent with spaces, not tabs",
                Some(source) if source.starts_with("```") => "; remove the Markdown fences",
                // The parser stumbles only a line or more after one.
                _ if text.contains('\u{a0}') => "; replace the file's no-break spaces",
                _ => "",
            };
            complaint(origin, text, line, &format!("this is not valid YAML: {error}{hint}"))
        })?;
        Ok(Self { origin: origin.into(), text: text.into(), root, behind_commas: OnceCell::new() })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn root(&self) -> Node<'_> {
        let Yaml { number, content } = &self.root;
        Node { document: self, content, number: *number, path: String::new() }
    }

    /// An error at a path of keys and list positions, or as far along it as the file goes.
    pub fn error(&self, path: &[&str], message: impl AsRef<str>) -> Error {
        let mut node = self.root();
        for key in path {
            let child = match key.parse::<usize>() {
                Ok(index) => node.items().ok().and_then(|items| items.into_iter().nth(index)),
                Err(_) => node.entry(key),
            };
            let Some(child) = child else { break };
            node = child;
        }
        node.error(message)
    }
}

fn complaint(origin: &str, text: &str, line: Option<usize>, message: &str) -> Error {
    let clipped =
        |text: &str, most| spelling::printable(text).chars().take(most).collect::<String>();
    let message = clipped(message, 1000);
    let Some(line) = line else { return bad_input!("{origin}: {message}") };
    let source = clipped(text.lines().nth(line.saturating_sub(1)).unwrap_or_default(), 160);
    bad_input!("{origin}, line {line}: {message}\n  {line} | {source}")
}

impl<'a> Node<'a> {
    pub fn error(&self, message: impl AsRef<str>) -> Error {
        let Document { origin, text, .. } = self.document;
        if self.path.is_empty() {
            return complaint(origin, text, None, message.as_ref());
        }
        let line = yaml::line(text, self.number);
        complaint(origin, text, line, &format!("{}: {}", self.path, message.as_ref()))
    }

    fn child(&self, yaml: &'a Yaml, number: usize, path: String) -> Self {
        Self { document: self.document, content: &yaml.content, number, path }
    }

    pub fn is_map(&self) -> bool {
        matches!(self.content, Content::Map(_))
    }

    pub fn is_list(&self) -> bool {
        matches!(self.content, Content::List(_))
    }

    pub fn is_empty(&self) -> bool {
        matches!(self.content, Content::Empty)
    }

    pub fn text(&self) -> Result<&'a str> {
        match self.content {
            Content::Text(text) => Ok(text),
            Content::Empty => Err(self.error("the value is empty; give one, or remove the key")),
            Content::List(_) => Err(self.error("this takes one value, not a list")),
            Content::Map(_) => {
                Err(self.error("this takes a plain value; quote text that holds `: `"))
            }
        }
    }

    pub fn parse<T>(&self, parse: impl FnOnce(&'a str) -> Result<T, String>) -> Result<T> {
        parse(self.text()?).map_err(|cause| self.error(cause))
    }

    /// A file's name, which is relative to the document's own.
    pub fn path(&self) -> Result<PathBuf> {
        Ok(Path::new(&self.document.origin).with_file_name(self.text()?))
    }

    /// The value under a key, before it is known which keys this map may have.
    pub fn entry(&self, key: &str) -> Option<Self> {
        let mut entries = Some(self).filter(|node| node.is_map())?.entries().ok()?.into_iter();
        entries.find_map(|(name, value)| spelling::same_name(name, key).then_some(value))
    }

    /// A list's items. A single value is a list of one.
    pub fn items(&self) -> Result<Vec<Self>> {
        match self.content {
            Content::List(items) if items.is_empty() => {
                Err(self.error("the list is empty; give a value, or remove the key"))
            }
            Content::List(items) => Ok(items
                .iter()
                .map(|item| self.child(item, item.number, self.path.clone()))
                .collect()),
            _ => Ok(vec![self.clone()]),
        }
    }

    /// Whether the file has this list item right behind another, with only a comma between.
    pub fn is_behind_a_comma(&self) -> bool {
        let Document { text, behind_commas, .. } = self.document;
        behind_commas.get_or_init(|| yaml::behind_commas(text)).contains(&self.number)
    }

    pub fn entries(&self) -> Result<Vec<(&'a str, Self)>> {
        let pairs = match self.content {
            Content::Map(pairs) if !pairs.is_empty() => pairs,
            Content::Map(_) | Content::Empty => {
                return Err(self.error("this is empty; fill it in, or remove it"));
            }
            _ => {
                return Err(
                    self.error("this should be `key: value` pairs, with a space after the colon")
                );
            }
        };
        let (mut entries, mut merged, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
        let mut is_new = |key: &str| seen.insert(key.to_lowercase().replace(['-', ' '], "_"));
        for (key, value) in pairs {
            let name = self.child(key, key.number, self.path.clone()).text()?;
            let path =
                if self.path.is_empty() { name.into() } else { format!("{}.{name}", self.path) };
            let child = self.child(value, key.number, path);
            if name == "<<" {
                for shared in child.items()? {
                    merged.extend(shared.entries()?);
                }
            } else if is_new(name) {
                entries.push((name, child));
            } else {
                return Err(
                    child.error("this key is given twice; keep one, with a list if need be")
                );
            }
        }
        entries.extend(merged.into_iter().filter(|(name, _)| is_new(name)));
        Ok(entries)
    }

    pub fn fields(&self, known: &[&'static str]) -> Result<Fields<'a>> {
        let check = |(name, node): (&str, Self)| match spelling::word(name, known) {
            Ok(name) => Ok((name, node)),
            Err(_) => {
                Err(node.error(format!("unknown key `{name}`; {}", spelling::hint(name, known))))
            }
        };
        let entries = self.entries()?.into_iter().map(check).collect::<Result<_>>()?;
        Ok(Fields { map: self.clone(), entries })
    }
}

impl<'a> Fields<'a> {
    pub fn get(&self, key: &str) -> Option<&Node<'a>> {
        self.entries.iter().find(|(name, _)| *name == key).map(|(_, node)| node)
    }

    pub fn require(&self, key: &str) -> Result<&Node<'a>> {
        self.get(key).ok_or_else(|| self.map.error(format!("`{key}:` is missing")))
    }

    pub fn parse<T>(
        &self,
        key: &str,
        parse: impl FnOnce(&'a str) -> Result<T, String>,
    ) -> Result<Option<T>> {
        self.get(key).map(|node| node.parse(parse)).transpose()
    }

    /// What `read` makes of a key's value, if the key is there.
    pub fn read<T>(
        &self,
        key: &str,
        read: impl FnOnce(&Node<'a>) -> Result<T>,
    ) -> Result<Option<T>> {
        self.get(key).map(read).transpose()
    }

    /// One value or a list of them; none if the key is left out.
    pub fn items(&self, key: &str) -> Result<Vec<Node<'a>>> {
        Ok(self.read(key, Node::items)?.unwrap_or_default())
    }

    pub fn texts(&self, key: &str) -> Result<Vec<String>> {
        self.items(key)?.iter().map(|item| Ok(item.text()?.to_owned())).collect()
    }

    /// The one key of a map that offers alternatives.
    pub fn only(&self) -> Result<(&'static str, &Node<'a>)> {
        self.only_but("")
    }

    /// The same, where this key may stand beside it.
    pub fn only_but(&self, spared: &str) -> Result<(&'static str, &Node<'a>)> {
        match &self.entries.iter().filter(|(key, _)| *key != spared).collect::<Vec<_>>()[..] {
            [(key, node)] => Ok((key, node)),
            [] => Err(self.map.error(format!("`{spared}:` cannot stand alone"))),
            several => {
                let keys: Vec<_> = several.iter().map(|(key, _)| *key).collect();
                Err(self.map.error(format!("give only one of {}", keys.join(" and "))))
            }
        }
    }
}
