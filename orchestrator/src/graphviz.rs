//! The call graph in Graphviz's language.

use std::collections::{BTreeMap, BTreeSet};

use protocol::api::{CallTally, Engine};

/// One node a module, wherever it runs, and one edge a pair, with a line for each function.
pub(crate) fn call_graph(engines: &[Engine]) -> String {
    let tallies = CallTally::summed(engines);
    let mut edges = BTreeMap::<_, String>::new();
    for tally in &tallies {
        let CallTally { caller, module, function, count, failures, .. } = tally;
        let failed = if *failures > 0 { format!(", {failures} failed") } else { String::new() };
        let line = format!("{}: {count} × {:.1?}{failed}\\l", escaped(function), tally.mean());
        edges.entry((escaped(caller), escaped(module))).or_default().push_str(&line);
    }
    let running =
        engines.iter().flat_map(|engine| &engine.modules).filter(|module| module.is_running);
    let names: BTreeSet<_> = running.map(|module| escaped(&module.name)).collect();
    let nodes: String = names.iter().map(|name| format!("  \"{name}\";\n")).collect();
    let edges: String = edges
        .iter()
        .map(|((from, to), label)| format!("  \"{from}\" -> \"{to}\" [label=\"{label}\"];\n"))
        .collect();
    format!("digraph modules {{\n  rankdir=LR;\n  node [shape=box];\n{nodes}{edges}}}\n")
}

/// For use between quotes, where Graphviz reads both backslashes and HTML's entities.
fn escaped(name: &str) -> String {
    name.replace('\\', "\\\\")
        .replace('"', "\\\"")
        .replace('&', "&amp;")
        .replace(char::is_control, "\u{fffd}")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn engine(caller: &str, count: u64, failures: u64, mean_us: f64) -> Engine {
        let [caller, module, function] = [caller, "cube", "turn"].map(String::from);
        let calls = vec![CallTally { caller, module, function, count, failures, mean_us }];
        Engine { calls, ..Engine::default() }
    }

    #[test]
    fn an_edge_sums_the_engines_and_weighs_their_times_by_their_counts() {
        let graph = call_graph(&[engine("view", 3, 0, 1000.0), engine("view", 1, 1, 5000.0)]);

        let edge = r#""view" -> "cube" [label="turn: 4 × 2.0ms, 1 failed\l"];"#;
        assert!(graph.contains(edge), "{graph}");
    }

    #[test]
    fn a_name_stays_within_its_quotes() {
        let graph = call_graph(&[engine("a\"&lt;\n\\", 0, 0, f64::NAN)]);

        assert!(graph.contains("  \"a\\\"&amp;lt;\u{fffd}\\\\\" -> \"cube\""), "{graph}");
    }
}
