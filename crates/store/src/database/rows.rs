//! Converts between Rust values and SQL columns, with serde.
//!
//! sqlx's `FromRow` and `Encode` do not fit. On PostgreSQL they know no `u64` or `u32`, take a
//! `bool` only from a `BOOLEAN`, which the schema does not use, and cannot be implemented here for
//! `protocol`'s ids, so most fields would need an adapter. A batch is sent as JSON in any case.

use serde::{
    Deserialize, Deserializer, Serialize,
    de::{DeserializeOwned, Visitor, value::MapDeserializer},
    forward_to_deserialize_any,
};
use serde_json::Value;
use sqlx::{Column, Row};

use crate::{Result, StoreError};

/// A row of a batch.
macro_rules! row {
    ($($value:expr),* $(,)?) => { vec![$($crate::database::encode($value)),*] };
}
pub(crate) use row;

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

/// What a query returned, from either database.
pub(super) struct ResultSet {
    names: Vec<String>,
    rows: Vec<Vec<Value>>,
}

impl ResultSet {
    pub(super) fn new<R: Row>(
        fetched: &[R],
        read_column: fn(&R, usize) -> Result<Value, sqlx::Error>,
    ) -> Result<Self, sqlx::Error> {
        let columns = fetched.first().map(|row| row.columns()).unwrap_or_default();
        let names = columns.iter().map(|column| column.name().to_owned()).collect();
        let mut rows = Vec::with_capacity(fetched.len());
        for row in fetched {
            let values = (0..columns.len()).map(|index| read_column(row, index));
            rows.push(values.collect::<Result<Vec<_>, _>>()?);
        }
        Ok(Self { names, rows })
    }

    /// One column makes a scalar. Several fill a struct by name, or a tuple or `Vec` in order.
    pub(super) fn decode<T: DeserializeOwned>(self) -> Result<Vec<T>> {
        let Self { names, rows } = self;
        let decoded = rows.into_iter().map(|mut values| match values.len() {
            1 => T::deserialize(values.remove(0)),
            _ => T::deserialize(RowDeserializer { names: &names, values }),
        });
        decoded.collect::<Result<_, _>>().map_err(|_| StoreError::Unreadable)
    }
}

struct RowDeserializer<'a> {
    names: &'a [String],
    values: Vec<Value>,
}

impl<'de> Deserializer<'de> for RowDeserializer<'_> {
    type Error = serde_json::Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Self::Error> {
        let columns = self.names.iter().map(String::as_str).zip(self.values);
        visitor.visit_map(MapDeserializer::new(columns))
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Self::Error> {
        Value::Array(self.values).deserialize_seq(visitor)
    }

    fn deserialize_tuple<V: Visitor<'de>>(
        self,
        _length: usize,
        visitor: V,
    ) -> Result<V::Value, Self::Error> {
        self.deserialize_seq(visitor)
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
        unit_struct newtype_struct tuple_struct map struct enum identifier ignored_any
    }
}
