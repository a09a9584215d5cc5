//! Reading the results of benchmarks and load tests.

use serde_json::Value;

use super::values::ValueExt;

/// Each dotted name, such as `send.datagrams_per_tick`, is a number above zero in `result`.
#[track_caller]
pub(crate) fn assert_positive(result: &Value, names: &[&str]) {
    let values = result.pick(names);
    for (name, value) in names.iter().zip(values.list()) {
        assert!(value.as_f64().is_some_and(|number| number > 0.0), "{name} is {value}");
    }
}

/// Each text that `field` has in a list of results, once, in the order of first appearance.
#[track_caller]
pub(crate) fn distinct<'a>(results: &'a Value, field: &str) -> Vec<&'a str> {
    let mut texts = Vec::new();
    for result in results.list() {
        let text = result[field].text();
        if !texts.contains(&text) {
            texts.push(text);
        }
    }
    texts
}
