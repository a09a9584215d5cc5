//! Error recovery. Serde stops at the first error, so each is removed and the rest parsed again.

use std::{borrow::Cow, ops::Range};

use itertools::Itertools;
use serde::de::DeserializeOwned;
use toml::{
    Spanned,
    de::{DeTable, DeValue, ValueDeserializer},
};

use super::{Problem, TomlDocument, unknown_key};

/// Each error in one table costs another parse of that table.
const MAX_ERRORS: usize = 100;

type Value<'a> = Spanned<DeValue<'a>>;

impl TomlDocument {
    /// The whole file as a `T`, unless it has an error other than an unknown key.
    pub(crate) fn recover<T: DeserializeOwned>(&self, problems: &mut Vec<Problem>) -> Option<T> {
        let table = self.table(problems)?;
        self.recover_value(Spanned::new(0..0, DeValue::Table(table)), problems)
    }

    /// Each top-level table in the file's order, or `None` if the file is not TOML.
    pub(crate) fn recover_entries<T: DeserializeOwned>(
        &self,
        problems: &mut Vec<Problem>,
    ) -> Option<Vec<(String, Option<T>)>> {
        let entries = self.table(problems)?.into_iter().sorted_by_key(|(key, _)| key.span().start);
        let entries = entries.map(|(key, value)| (key.into_inner().into_owned(), value));
        Some(entries.map(|(id, value)| (id, self.recover_value(value, problems))).collect())
    }

    fn table(&self, problems: &mut Vec<Problem>) -> Option<DeTable<'_>> {
        let table = DeTable::parse(&self.text).map_err(|error| problems.push(self.explain(&error)));
        table.ok().map(Spanned::into_inner)
    }

    fn recover_value<T: DeserializeOwned>(
        &self,
        mut value: Value<'_>,
        problems: &mut Vec<Problem>,
    ) -> Option<T> {
        let mut is_complete = true;
        // The values of the keys that were renamed by a guess.
        let mut guessed: Vec<Range<usize>> = Vec::new();
        for _ in 0..MAX_ERRORS {
            let error = match T::deserialize(ValueDeserializer::from(value.clone())) {
                Ok(parsed) => return is_complete.then_some(parsed),
                Err(error) => error,
            };
            let span = error.span().unwrap_or_default();
            let is_fixed = unknown_key(error.message())
                .is_some_and(|(_, likely)| fix_key(&mut value, &span, likely, &mut guessed));
            // If such a value is wrong, it may be only that the guess was.
            let follows_guess =
                !is_fixed && guessed.iter().any(|value| value.contains(&span.start));
            let can_retry = is_fixed || !span.is_empty() && remove_invalid(&mut value, &span);
            // Otherwise the error may be about a part that was dropped here.
            if (can_retry || is_complete) && !follows_guess {
                problems.push(self.explain(&error));
            }
            if !can_retry {
                break;
            }
            is_complete &= is_fixed;
        }
        None
    }
}

/// Renames the key at `span` to `likely`, or takes it out. False if there is no key there.
fn fix_key(
    value: &mut Value<'_>,
    span: &Range<usize>,
    likely: Option<&str>,
    guessed: &mut Vec<Range<usize>>,
) -> bool {
    match value.get_mut() {
        DeValue::Array(items) => items.iter_mut().any(|item| fix_key(item, span, likely, guessed)),
        DeValue::Table(table) => {
            let Some(key) = table.keys().find(|key| key.span() == *span).cloned() else {
                return table.iter_mut().any(|(_, value)| fix_key(value, span, likely, guessed));
            };
            if let Some((value, likely)) = table.remove(&key).zip(likely) {
                let likely = Spanned::new(key.span(), Cow::<str>::Owned(likely.to_owned()));
                guessed.push(value.span());
                table.entry(likely).or_insert(value);
            }
            true
        }
        _ => false,
    }
}

/// Takes out the key of `value` that holds `span`, or only that item if the key lists tables.
fn remove_invalid(value: &mut Value<'_>, span: &Range<usize>) -> bool {
    let DeValue::Table(table) = value.get_mut() else { return false };
    let found = table.iter().find(|(_, part)| contains_span(part, span));
    let Some(key) = found.map(|(key, _)| key.clone()) else { return false };
    let is_at_fault = |item: &Value<'_>| item.get_ref().is_table() && contains_span(item, span);
    match table.get_mut(&key).map(Spanned::get_mut) {
        Some(DeValue::Array(items)) if items.iter().any(is_at_fault) => {
            *items = items.iter().filter(|item| !is_at_fault(item)).cloned().collect();
        }
        _ => _ = table.remove(&key),
    }
    true
}

/// A table with a header spans only that header, so its contents are asked as well.
fn contains_span(value: &Value<'_>, span: &Range<usize>) -> bool {
    let covers = |outer: Range<usize>| outer.contains(&span.start) && span.end <= outer.end;
    covers(value.span())
        || match value.get_ref() {
            DeValue::Array(items) => items.iter().any(|item| contains_span(item, span)),
            DeValue::Table(table) => {
                table.iter().any(|(key, value)| covers(key.span()) || contains_span(value, span))
            }
            _ => false,
        }
}
