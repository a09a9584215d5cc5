//! Reading JSON that must have a certain shape.

use serde_json::{Map, Value};

/// Indexing gives `null` for a missing field, so two misspelt fields are equal. These fail instead.
///
/// `value == 0` holds only for an integer, and not for `0.0`: compare measurements by `number`.
pub(crate) trait ValueExt {
    fn text(&self) -> &str;
    fn integer(&self) -> i64;
    fn number(&self) -> f64;
    fn list(&self) -> &[Value];
    fn object(&self) -> &Map<String, Value>;
    /// A list of this field of each element.
    fn pluck(&self, field: &str) -> Value;
    /// A list of these fields. A dotted name, such as `bots.joined`, looks within.
    fn pick(&self, names: &[&str]) -> Value;
    /// The first element whose `field` is `wanted`.
    fn find_by(&self, field: &str, wanted: &str) -> Option<Value>;
}

impl ValueExt for Value {
    #[track_caller]
    fn text(&self) -> &str {
        let Some(text) = self.as_str() else { panic!("{self} is not a string") };
        text
    }

    #[track_caller]
    fn integer(&self) -> i64 {
        let Some(integer) = self.as_i64() else { panic!("{self} is not an integer") };
        integer
    }

    #[track_caller]
    fn number(&self) -> f64 {
        let Some(number) = self.as_f64() else { panic!("{self} is not a number") };
        number
    }

    #[track_caller]
    fn list(&self) -> &[Value] {
        let Some(list) = self.as_array() else { panic!("{self} is not a list") };
        list
    }

    #[track_caller]
    fn object(&self) -> &Map<String, Value> {
        let Some(object) = self.as_object() else { panic!("{self} is not an object") };
        object
    }

    fn pluck(&self, field: &str) -> Value {
        self.list().iter().map(|element| field_of(element, field).clone()).collect()
    }

    fn pick(&self, names: &[&str]) -> Value {
        names.iter().map(|name| field_of(self, name).clone()).collect()
    }

    fn find_by(&self, field: &str, wanted: &str) -> Option<Value> {
        self.list().iter().find(|element| element[field] == wanted).cloned()
    }
}

fn field_of<'a>(value: &'a Value, dotted_name: &str) -> &'a Value {
    let pointer = format!("/{}", dotted_name.replace('.', "/"));
    value.pointer(&pointer).unwrap_or_else(|| panic!("{dotted_name} is not in {value}"))
}

/// Each dotted name, such as `tick_ms.p50`, is a measured number in `result`.
#[track_caller]
pub(crate) fn assert_figures(result: &Value, names: &[&str]) {
    for name in names {
        let value = field_of(result, name);
        assert!(value.as_f64().is_some_and(|number| number >= 0.0), "{name} is {value}");
    }
}
