//! JSON as a table of two columns.

use serde_json::Value;

/// A document as rows of a dotted name and a value, leaving out what is empty.
pub fn table_rows(document: &Value) -> Vec<(String, String)> {
    fn visit(name: &str, value: &Value, rows: &mut Vec<(String, String)>) {
        match value {
            Value::Null => {}
            Value::Object(fields) => fields.iter().for_each(|(key, value)| {
                visit(format!("{name}.{key}").trim_start_matches('.'), value, rows)
            }),
            Value::Array(items) => items.iter().for_each(|item| visit(name, item, rows)),
            Value::String(text) => rows.push((name.to_owned(), text.clone())),
            other => rows.push((name.to_owned(), other.to_string())),
        }
    }
    let mut rows = Vec::new();
    visit("", document, &mut rows);
    rows
}
