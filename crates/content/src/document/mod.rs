//! TOML files as people save them, with errors that name the line.

mod recovery;
mod wording;

use std::{cell::RefCell, fmt, ops::Range};

use itertools::Itertools;
use serde::{Serialize, de::DeserializeOwned};
use toml::{
    Spanned,
    de::{DeTable, DeValue},
};

pub use self::wording::{describe_type, explain_wrong_value};

/// One thing that is wrong with a file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, thiserror::Error)]
#[error("{file}{}: {message}", .line.map_or(String::new(), |number| format!(":{number}")))]
pub struct Problem {
    pub file: String,
    /// From 1. `None` when the file as a whole is at fault.
    pub line: Option<usize>,
    pub message: String,
}

impl Problem {
    pub fn in_file(file: impl fmt::Display, message: impl fmt::Display) -> Self {
        Self { file: file.to_string(), line: None, message: message.to_string() }
    }
}

/// All that is wrong with a pack. It prints one problem a line.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}", .0.iter().join("\n"))]
pub struct Problems(pub Vec<Problem>);

impl From<Problem> for Problems {
    fn from(problem: Problem) -> Self {
        Self(vec![problem])
    }
}

/// The one of `known` that `word` is most likely a typo for.
pub fn closest_match<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let likeness = |other: &str| strsim::jaro_winkler(&word.to_lowercase(), &other.to_lowercase());
    let best = known.into_iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    best.filter(|best| likeness(best) > 0.7)
}

/// The end of a message about an unknown `word`. It is empty when nothing `known` is like it.
pub(crate) fn did_you_mean<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let likely = closest_match(word, known);
    likely.map_or(String::new(), |likely| format!("; did you mean \"{likely}\"?"))
}

/// A TOML file's name and text.
#[derive(Debug)]
pub struct TomlDocument {
    file: String,
    text: String,
    pub(crate) origins: RefCell<Vec<ItemOrigin>>,
}

/// Where something comes from that is checked as if it were in the file.
#[derive(Debug)]
pub(crate) struct ItemOrigin {
    /// The path that it would have.
    pub(crate) item: Vec<String>,
    /// The key that brings it in.
    pub(crate) key: &'static str,
    pub(crate) source: String,
}

impl TomlDocument {
    pub fn new(file: impl fmt::Display, bytes: &[u8]) -> Result<Self, Problem> {
        let text = protocol::decode_text(bytes).map_err(|error| Problem::in_file(&file, error))?;
        // Text that was pasted from a web page has no-break spaces where it shows spaces.
        Ok(Self {
            file: file.to_string(),
            text: text.replace('\u{a0}', " "),
            origins: RefCell::default(),
        })
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, Problem> {
        toml::from_str(&self.text).map_err(|error| self.explain(&error))
    }

    /// A problem at the value that `path` leads to, or as near to it as the file goes.
    ///
    /// A step of the path is a key, or a position in an array.
    pub fn problem_at(&self, path: &[impl AsRef<str>], message: impl fmt::Display) -> Problem {
        let is_within = |origin: &&ItemOrigin| {
            origin.item.len() <= path.len()
                && origin.item.iter().zip(path).all(|(own, step)| own == step.as_ref())
        };
        if let Some(ItemOrigin { key, source, .. }) = self.origins.borrow().iter().find(is_within) {
            return self.problem(self.span_of(&[key]), format!("{message} (see {source})"));
        }
        self.problem(self.span_of(path), message.to_string())
    }

    fn span_of(&self, path: &[impl AsRef<str>]) -> Option<Range<usize>> {
        DeTable::parse(&self.text).ok().and_then(|table| {
            let root = Spanned::new(table.span(), DeValue::Table(table.into_inner()));
            let steps = path.iter().map(AsRef::as_ref).scan(&root, |value, step| {
                let by_position = || value.get_ref().get(step.parse::<usize>().ok()?);
                *value = value.get_ref().get(step).or_else(by_position)?;
                Some(value.span())
            });
            steps.last()
        })
    }

    /// Rewrites serde's messages to name the key that was likely meant, or the one with a wrong value.
    fn explain(&self, error: &toml::de::Error) -> Problem {
        let mut message = error.message().trim().replace('\n', "; ");
        if let Some((unknown, Some(likely))) = unknown_key(&message) {
            message = format!("unknown key \"{unknown}\"; did you mean \"{likely}\"?");
        }
        let before = error.span().and_then(|span| self.text.get(..span.start)).unwrap_or_default();
        let assignment = before.rsplit_once('=').map_or("", |(start, _)| start.trim_end());
        let key = assignment.rsplit(|it: char| it.is_whitespace() || "{,.".contains(it)).next();
        let subject =
            key.filter(|key| !key.is_empty()).map_or("it".to_owned(), |key| format!("`{key}`"));
        self.problem(error.span(), explain_wrong_value(&message, &subject).unwrap_or(message))
    }

    fn problem(&self, span: Option<Range<usize>>, message: String) -> Problem {
        let before = span.and_then(|span| self.text.get(..span.start));
        let line = before.map(|before| before.matches('\n').count() + 1);
        Problem { file: self.file.clone(), line, message }
    }
}

/// The key that serde's `message` calls unknown, and the one that it is most likely a typo for.
fn unknown_key(message: &str) -> Option<(&str, Option<&str>)> {
    let mut quoted = message.strip_prefix("unknown field ")?.split('`').skip(1).step_by(2);
    let unknown = quoted.next()?;
    // Keys that merely begin alike, as "revive" and "recovery" do, are no typos of each other.
    let is_like = |known: &&str| {
        let unknown = unknown.to_lowercase();
        strsim::normalized_damerau_levenshtein(&unknown, known) > 0.5
            || unknown.contains(known)
            || known.contains(&unknown)
    };
    Some((unknown, closest_match(unknown, quoted.filter(is_like))))
}
