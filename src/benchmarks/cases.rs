//! Choosing a benchmark's cases, and printing their results.

use itertools::Itertools;
use serde::Serialize;
use serde_json::json;

use crate::{output::Output, table::fields};

/// The values that a flag has `named`, or else all of them in a sweep, or else the default.
pub(super) fn select<T: Copy>(named: &[T], sweep: bool, all: &[T], default: T) -> Vec<T> {
    match named {
        [] if sweep => all.to_vec(),
        [] => vec![default],
        _ => named.to_vec(),
    }
}

/// The first case's fields stand at the top of the JSON, and every case's under `results`.
pub(super) fn to_json(results: &[impl Serialize]) -> serde_json::Value {
    let mut document = json!(results[0]);
    document["results"] = json!(results);
    document
}

pub(super) fn describe_each<T>(results: &[T], describe: impl Fn(&T) -> String) -> String {
    results.iter().map(describe).join("\n\n")
}

pub(super) fn print_results(results: &[impl Serialize], output: Output) {
    output.print(&to_json(results), || describe_each(results, fields));
}

/// For a benchmark that starts runtimes of its own.
pub(super) fn off_the_runtime<T: Send>(benchmark: impl FnOnce() -> T + Send) -> T {
    let result = std::thread::scope(|scope| scope.spawn(benchmark).join());
    result.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
