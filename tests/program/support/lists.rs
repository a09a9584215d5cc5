//! Reading JSON lists.

use serde_json::Value;

use super::values::ValueExt;

#[track_caller]
pub(crate) fn texts(list: &Value) -> Vec<&str> {
    list.list().iter().map(|element| element.text()).collect()
}

#[track_caller]
pub(crate) fn sorted_texts(list: &Value) -> Vec<String> {
    let mut sorted: Vec<String> = texts(list).into_iter().map(str::to_owned).collect();
    sorted.sort();
    sorted
}

/// The elements of a list whose `field` is `wanted`.
#[track_caller]
pub(crate) fn filter_by(list: &Value, field: &str, wanted: &str) -> Value {
    list.list().iter().filter(|element| element[field] == wanted).cloned().collect()
}
