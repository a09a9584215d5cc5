//! Parsing past mistakes. Serde stops at the first, so each is set aside and the rest tried again.

use std::{borrow::Cow, ops::Range};

use serde::de::DeserializeOwned;
use toml::{
    Spanned,
    de::{DeTable, DeValue, ValueDeserializer},
};

use super::{Document, Problem, unknown_key};

/// Each mistake in one table costs another reading of that table.
const MOST_MISTAKES: usize = 100;

type Value<'a> = Spanned<DeValue<'a>>;

impl Document {
    /// The whole file as a `T`, unless it has a mistake other than an unknown key.
    pub(crate) fn salvage<T: DeserializeOwned>(&self, problems: &mut Vec<Problem>) -> Option<T> {
        let table = self.table(problems)?;
        self.salvage_value(Spanned::new(0..0, DeValue::Table(table)), problems)
    }

    /// Each top-level table in the file's order, or `None` if the file is not TOML.
    pub(crate) fn salvage_entries<T: DeserializeOwned>(
        &self,
        problems: &mut Vec<Problem>,
    ) -> Option<Vec<(String, Option<T>)>> {
        let mut entries: Vec<_> = self.table(problems)?.into_iter().collect();
        entries.sort_by_key(|(key, _)| key.span().start);
        let entries = entries.into_iter().map(|(key, value)| {
            (key.into_inner().into_owned(), self.salvage_value(value, problems))
        });
        Some(entries.collect())
    }

    fn table(&self, problems: &mut Vec<Problem>) -> Option<DeTable<'_>> {
        let table = DeTable::parse(&self.text).map_err(|error| problems.push(self.explain(&error)));
        table.ok().map(Spanned::into_inner)
    }

    fn salvage_value<T: DeserializeOwned>(
        &self,
        mut value: Value<'_>,
        problems: &mut Vec<Problem>,
    ) -> Option<T> {
        let mut is_whole = true;
        for _ in 0..MOST_MISTAKES {
            let error = match T::deserialize(ValueDeserializer::from(value.clone())) {
                Ok(parsed) => return is_whole.then_some(parsed),
                Err(error) => error,
            };
            let span = error.span().unwrap_or_default();
            let mended = unknown_key(error.message())
                .is_some_and(|(_, likely)| mend_key(&mut value, &span, likely));
            let goes_on = mended || !span.is_empty() && drop_part(&mut value, &span);
            // Otherwise the complaint may be about a part that was dropped here.
            if goes_on || is_whole {
                problems.push(self.explain(&error));
            }
            if !goes_on {
                break;
            }
            is_whole &= mended;
        }
        None
    }
}

/// Renames the key at `span` to `likely`, or takes it out. False if there is no key there.
fn mend_key(value: &mut Value<'_>, span: &Range<usize>, likely: Option<&str>) -> bool {
    match value.get_mut() {
        DeValue::Array(items) => items.iter_mut().any(|item| mend_key(item, span, likely)),
        DeValue::Table(table) => {
            let Some(key) = table.keys().find(|key| key.span() == *span).cloned() else {
                return table.iter_mut().any(|(_, value)| mend_key(value, span, likely));
            };
            if let Some((value, likely)) = table.remove(&key).zip(likely) {
                let likely = Spanned::new(key.span(), Cow::<str>::Owned(likely.to_owned()));
                table.entry(likely).or_insert(value);
            }
            true
        }
        _ => false,
    }
}

/// Takes out the key of `value` that holds `span`, or only that item if the key lists tables.
fn drop_part(value: &mut Value<'_>, span: &Range<usize>) -> bool {
    let DeValue::Table(table) = value.get_mut() else { return false };
    let Some(key) = table.iter().find(|(_, part)| holds(part, span)).map(|(key, _)| key.clone())
    else {
        return false;
    };
    let is_at_fault = |item: &Value<'_>| item.get_ref().is_table() && holds(item, span);
    match table.get_mut(&key).map(Spanned::get_mut) {
        Some(DeValue::Array(items)) if items.iter().any(is_at_fault) => {
            *items = items.iter().filter(|item| !is_at_fault(item)).cloned().collect();
        }
        _ => _ = table.remove(&key),
    }
    true
}

/// A table with a header spans only that header, so its contents are asked as well.
fn holds(value: &Value<'_>, span: &Range<usize>) -> bool {
    let covers = |outer: Range<usize>| outer.contains(&span.start) && span.end <= outer.end;
    covers(value.span())
        || match value.get_ref() {
            DeValue::Array(items) => items.iter().any(|item| holds(item, span)),
            DeValue::Table(table) => {
                table.iter().any(|(key, value)| covers(key.span()) || holds(value, span))
            }
            _ => false,
        }
}
