//! Converts between Rust values and SQL columns, with serde.
//!
//! sqlx's `FromRow` and `Encode` do not fit. On PostgreSQL they know no `u64` or `u32`, take a
//! `bool` only from a `BOOLEAN`, which the schema does not use, and cannot be implemented here for
//! `protocol`'s ids, so most fields would need an adapter. A batch is sent as JSON in any case.

use serde::{Deserialize, Deserializer, Serialize, de::DeserializeOwned};
use serde_json::Value;

use crate::{Result, StoreError};

/// A row of a batch.
macro_rules! row {
    ($($value:expr),* $(,)?) => { [$($crate::database::encode($value)),*] };
}
pub(crate) use row;

/// The time as the tables store it, in Unix seconds.
pub(crate) fn now() -> u64 {
    std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}

/// A scalar as it is stored. Both databases have only signed integers, so a `u64` keeps its bits.
pub(crate) fn encode(value: impl Serialize) -> Value {
    match serde_json::to_value(value).unwrap_or_default() {
        Value::Bool(flag) => i64::from(flag).into(),
        // PostgreSQL refuses this one character, and would do so on every retry.
        Value::String(text) if text.contains('\0') => text.replace('\0', "\u{fffd}").into(),
        other => other.as_u64().map(u64::cast_signed).map_or(other, Value::from),
    }
}

/// For a text column that holds JSON.
pub(crate) fn json(value: &impl Serialize) -> Option<String> {
    serde_json::to_string(value).ok()
}

/// Every integer is read as a `u64`, which undoes [`encode`]. Cast a signed column back.
pub(super) fn integer(stored: Option<i64>) -> Value {
    stored.map(i64::cast_unsigned).into()
}

/// For `deserialize_with`. A flag is stored as 0 or 1.
pub(crate) fn flag<'de, D: Deserializer<'de>>(column: D) -> Result<bool, D::Error> {
    u64::deserialize(column).map(|number| number != 0)
}

/// For `deserialize_with`. One counter that is out of range must not fail everyone's commit.
pub(crate) fn wrapping<'de, D: Deserializer<'de>>(column: D) -> Result<u32, D::Error> {
    u64::deserialize(column).map(|number| number as u32)
}

/// One column makes a scalar. Several fill a tuple, a `Vec` or a struct's fields, **in order**.
pub(super) fn decode<T: DeserializeOwned>(mut columns: Vec<Value>) -> Result<T> {
    let row = if columns.len() == 1 { columns.remove(0) } else { Value::Array(columns) };
    T::deserialize(row).map_err(|_| StoreError::Unreadable)
}
