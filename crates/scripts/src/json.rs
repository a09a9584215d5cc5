//! Converting between Luau values and JSON.

use mlua::{Error, Lua, LuaSerdeExt, Result, Table, Value};
use serde_json::Value as Json;

/// Bytes in a value that leaves a script. Shared references can expand a small table into a huge
/// value, and the time limit cannot interrupt the conversion.
const MAX_BYTES: usize = 1 << 20;

/// What each value counts as, besides its text.
const VALUE_BYTES: usize = 8;
const MAX_DEPTH: usize = 32;

/// Functions are left out. A table is a list if it has only the keys from 1, and else its keys
/// become strings.
pub(crate) fn to_json(value: &Value) -> Result<Json> {
    Converter { bytes_left: MAX_BYTES }.value(value, 0)
}

pub(crate) fn from_json(lua: &Lua, value: &Json) -> Result<Value> {
    let options = mlua::serde::SerializeOptions::new()
        .serialize_none_to_null(false)
        .serialize_unit_to_null(false)
        .set_array_metatable(false);
    lua.to_value_with(value, options)
}

struct Converter {
    bytes_left: usize,
}

impl Converter {
    fn value(&mut self, value: &Value, depth: usize) -> Result<Json> {
        let bytes = VALUE_BYTES + value.as_string().map_or(0, |text| text.as_bytes().len());
        if bytes > self.bytes_left || depth > MAX_DEPTH {
            let limits = format!("{} MiB and {MAX_DEPTH} levels", MAX_BYTES >> 20);
            return Err(Error::runtime(format!("data is limited to {limits}, with no cycle")));
        }
        self.bytes_left -= bytes;
        Ok(match value {
            Value::Boolean(boolean) => (*boolean).into(),
            Value::Integer(integer) => (*integer).into(),
            Value::Number(number) => (*number).into(),
            Value::Vector(vector) => vec![vector.x(), vector.y(), vector.z()].into(),
            Value::String(text) => text.to_string_lossy().into(),
            Value::Table(table) => self.table(table, depth + 1)?,
            _ => Json::Null,
        })
    }

    fn table(&mut self, table: &Table, depth: usize) -> Result<Json> {
        let mut entries = Vec::new();
        table.for_each(|key: Value, value: Value| {
            entries.push((self.value(&key, depth)?, self.value(&value, depth)?));
            Ok(())
        })?;
        entries.sort_by_key(|(key, _)| key.as_u64());
        let is_list = entries.iter().zip(1..).all(|((key, _), index)| key.as_u64() == Some(index));
        if is_list && !entries.is_empty() {
            return Ok(entries.into_iter().map(|(_, value)| value).collect());
        }
        let named = |(key, value): (Json, Json)| {
            (key.as_str().map_or_else(|| key.to_string(), str::to_owned), value)
        };
        Ok(entries.into_iter().filter(|(_, value)| !value.is_null()).map(named).collect())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn of(text: &str) -> Result<Json> {
        let lua = Lua::new();
        to_json(&lua.load(text).eval()?)
    }

    #[test]
    fn a_table_with_both_kinds_of_key_keeps_both() {
        let data = of("return { true, name = 'Ada', list = { 1, 2.5 }, skipped = print }");

        assert_eq!(data.unwrap(), json!({ "1": true, "name": "Ada", "list": [1, 2.5] }));
    }

    #[test]
    fn a_cycle_or_a_small_table_that_unfolds_into_a_huge_one_is_refused() {
        assert!(of("local own = {} own.own = own return own").is_err());
        assert!(of("return table.create(2e4, table.create(2e4, print))").is_err());
    }
}
