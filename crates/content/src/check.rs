//! Collecting the problems of one table in a file.

use std::{fmt::Display, ops::RangeInclusive, time::Duration};

use glam::Vec2;
use protocol::{Point, TICK, limits::ALTITUDES};

use crate::{
    Catalog, Problem, Ref, TomlDocument, closest_match,
    document::{ItemOrigin, did_you_mean},
};

/// Timers count ticks in 16 bits, which is a little over this.
const MAX_SECONDS: f32 = 30.0 * 60.0;

pub(crate) struct Checker<'a> {
    document: &'a TomlDocument,
    problems: &'a mut Vec<Problem>,
    path: Vec<String>,
    /// What messages call this table, such as `skill "firestorm"`.
    subject: String,
}

impl<'a> Checker<'a> {
    pub(crate) fn new(
        document: &'a TomlDocument,
        subject: impl Display,
        problems: &'a mut Vec<Problem>,
    ) -> Self {
        Self { document, problems, path: Vec::new(), subject: subject.to_string() }
    }

    /// Narrows this to the table or array item under `key`.
    pub(crate) fn into_child(mut self, key: impl Display) -> Self {
        self.path.push(key.to_string());
        self
    }

    /// How many problems the pack has so far.
    pub(crate) fn found(&self) -> usize {
        self.problems.len()
    }

    /// Like [`Checker::into_child`], but only for as long as the result lives.
    pub(crate) fn within(&mut self, key: impl Display) -> Checker<'_> {
        let path = self.path.clone();
        let subject = self.subject.clone();
        Checker { document: self.document, problems: self.problems, path, subject }.into_child(key)
    }

    /// Checks each item of the array under `key`.
    pub(crate) fn each<T>(
        &mut self,
        key: &str,
        items: &mut [T],
        mut check: impl FnMut(&mut T, &mut Checker),
    ) {
        let mut array = self.within(key);
        for (index, item) in items.iter_mut().enumerate() {
            check(item, &mut array.within(index));
        }
    }

    /// Reports `message`, which continues a sentence that starts with the subject.
    pub(crate) fn fail(&mut self, key: &str, message: impl Display) {
        let path: Vec<_> = self.path.iter().map(String::as_str).chain([key]).collect();
        let message = format!("{} {message}", self.subject);
        self.problems.push(self.document.problem_at(&path, message));
    }

    /// Like [`Checker::fail`], for one item of the array under `key`.
    pub(crate) fn fail_item(&mut self, key: &str, position: usize, message: impl Display) {
        self.within(key).fail(&position.to_string(), message);
    }

    /// Says that an item of one of this file's lists is not written there, but comes from `source`,
    /// which `key` names.
    pub(crate) fn note_origin(&mut self, item: Vec<String>, key: &'static str, source: String) {
        self.document.origins.borrow_mut().push(ItemOrigin { item, key, source });
    }

    /// Reports a problem that lies in another file.
    pub(crate) fn report(&mut self, problems: impl IntoIterator<Item = Problem>) {
        for problem in problems {
            if !self.problems.contains(&problem) {
                self.problems.push(problem);
            }
        }
    }

    pub(crate) fn range<N: PartialOrd + Display>(
        &mut self,
        key: &str,
        value: N,
        allowed: RangeInclusive<N>,
        unit: &str,
    ) {
        if !allowed.contains(&value) {
            let (low, high) = allowed.into_inner();
            let message = format!("has {key} {value}; it must be from {low} to {high} {unit}");
            self.fail(key, message.trim_end());
        }
    }

    /// Like [`Checker::range`], for each of several numbers under one key.
    pub(crate) fn ranges(
        &mut self,
        key: &str,
        values: impl IntoIterator<Item = f32>,
        allowed: RangeInclusive<f32>,
        unit: &str,
    ) {
        values.into_iter().for_each(|value| self.range(key, value, allowed.clone(), unit));
    }

    /// A point that must be within a zone that is `metres` wide.
    pub(crate) fn point(&mut self, key: &str, point: impl Into<Point>, metres: f32) {
        let point = point.into();
        let reason = match point.y {
            _ if !is_inside(metres, point.xz) => format!("is outside its 0 to {metres} metres"),
            Some(y) if !ALTITUDES.contains(&y) => {
                format!(
                    "is not at a height from {} to {} metres",
                    ALTITUDES.start(),
                    ALTITUDES.end()
                )
            }
            _ => return,
        };
        self.fail(key, format!("has the point {point}, which {reason}"));
    }

    /// What was read from the `path` that `key` gives, or `None` with a problem reported.
    pub(crate) fn file<T>(&mut self, key: &str, path: &str, read: Result<T, String>) -> Option<T> {
        read.map_err(|reason| self.fail(key, format!("names \"{path}\", which {reason}"))).ok()
    }

    /// A duration that may be zero.
    pub(crate) fn duration(&mut self, key: &str, value: Duration) {
        self.range(key, value.as_secs_f32(), 0.0..=MAX_SECONDS, "seconds");
    }

    /// A duration of at least one tick.
    pub(crate) fn interval(&mut self, key: &str, value: Duration) {
        self.range(key, value.as_secs_f32(), TICK.as_secs_f32()..=MAX_SECONDS, "seconds");
    }

    /// Resolves the references under `key`, each of which must name an entry of `catalog`.
    pub(crate) fn resolve<'r, T: 'r>(
        &mut self,
        key: &str,
        references: impl IntoIterator<Item = &'r mut Ref<T>>,
        catalog: &Catalog<T>,
    ) {
        let known = || catalog.ids().iter().map(String::as_str);
        for (position, reference) in references.into_iter().enumerate() {
            let id = &reference.id;
            if let Some(index) = catalog.position(id) {
                reference.index = index;
                reference.is_dangling = false;
            } else if !catalog.unreadable && !catalog.broken.contains(id) {
                self.within(key).unknown(&position.to_string(), catalog.kind, id, known());
                let likely = closest_match(id, known()).and_then(|id| catalog.position(id));
                reference.index = likely.unwrap_or(reference.index);
            }
        }
    }

    /// A level that a player must have, in a game whose levels end at `top`.
    pub(crate) fn level(&mut self, level: u8, top: u8) {
        if !(1..=top).contains(&level) {
            let range = format!("from 1 to {top}, the top one that `levels` in pack.toml gives");
            self.fail("level", format!("asks for level {level}; it must be {range}"));
        }
    }

    pub(crate) fn unknown<'k>(
        &mut self,
        key: &str,
        kind: &str,
        id: &str,
        known: impl IntoIterator<Item = &'k str>,
    ) {
        let hint = did_you_mean(id, known);
        self.fail(key, format!("names the {kind} \"{id}\", which does not exist{hint}"));
    }
}

pub(crate) fn is_inside(metres: f32, point: Vec2) -> bool {
    point.to_array().iter().all(|along| (0.0..=metres).contains(along))
}
