//! What runs where on the bus, who calls whom, and moving a module.

use std::time::Duration;

use clap::{Args, Subcommand};
use itertools::Itertools;
use protocol::api::{self, CallTally};

use super::client::{AdminClient, url_encode};
use crate::{
    output::CommandResult,
    table::{Columns, table},
};

#[derive(Subcommand)]
pub(super) enum ModuleCommand {
    /// List who calls whom, how often, and how long a call takes
    Calls {
        /// Print the graph for Graphviz
        #[arg(long)]
        dot: bool,
    },
    /// Start a module on an engine; a script that runs elsewhere is copied with its state
    Start(ModuleTarget),
    /// Stop a module on one engine
    Retire(ModuleTarget),
    /// Start a module on an engine, and then retire it on every other
    Move(ModuleTarget),
}

#[derive(Args)]
pub(super) struct ModuleTarget {
    /// The module
    #[arg(value_parser = module_name)]
    name: String,
    /// An engine's id, or the beginning of exactly one
    engine: String,
}

/// A name of only dots would be removed when the URL's path is normalised.
fn module_name(text: &str) -> Result<String, &'static str> {
    let has_name = !text.trim().trim_matches('.').is_empty();
    has_name.then(|| text.to_owned()).ok_or("write a module's name; `admin modules` lists them")
}

pub(super) async fn run(command: Option<ModuleCommand>, client: &AdminClient) -> CommandResult {
    let (verb, ModuleTarget { name, engine }) = match command {
        None => return client.list("admin/modules", describe_engines).await,
        Some(ModuleCommand::Calls { dot }) => return list_calls(dot, client).await,
        Some(ModuleCommand::Start(target)) => ("start", target),
        Some(ModuleCommand::Retire(target)) => ("retire", target),
        Some(ModuleCommand::Move(target)) => ("move", target),
    };
    let path = format!("admin/modules/{}/{verb}", url_encode(&name));
    client.post(&path, api::OnEngine { engine }).await
}

async fn list_calls(as_dot: bool, client: &AdminClient) -> CommandResult {
    if as_dot {
        let dot = client.api.get_text("admin/modules.dot").await?;
        client.output.succeed(&serde_json::json!({ "dot": dot }), || dot.trim_end().to_owned())
    } else {
        let engines: Vec<api::Engine> = client.api.get("admin/modules").await?;
        let calls = CallTally::summed(&engines);
        client.output.succeed(&calls, || describe_calls(&calls))
    }
}

fn describe_engines(engines: &[api::Engine]) -> String {
    let header = ["ENGINE", "PROCESS", "MODULE", "KIND", "STATE", "ROUTINES"];
    let mut rows = vec![header.map(str::to_owned)];
    let mut problems = Vec::new();
    for engine in engines {
        let row = |name: &str, is_script: bool, state: &str, routines: &str| {
            let kind = if is_script { "script" } else { "built-in" };
            [engine.id.as_str(), engine.title.as_str(), name, kind, state, routines]
                .map(str::to_owned)
        };
        for module in &engine.modules {
            let state = if module.is_running { "running" } else { "stopped" };
            let routines = module.routines.iter().map(describe_routine).join("; ");
            rows.push(row(&module.name, module.is_script, state, &routines));
            if let Some(problem) = &module.problem {
                problems.push([format!("{} on {}:", module.name, engine.id), problem.clone()]);
            }
        }
        let is_absent = |name: &&String| engine.modules.iter().all(|module| module.name != **name);
        let absent = engine.provides.iter().filter(is_absent);
        rows.extend(absent.map(|name| row(name, false, "stopped", "")));
    }
    format!("{}\n\n{}", table(rows), table(problems)).trim_end().to_owned()
}

fn describe_routine(routine: &api::Routine) -> String {
    let api::Routine { name, period_ms, runs, overruns } = routine;
    let period = Duration::try_from_secs_f64(period_ms / 1000.0).unwrap_or_default();
    format!("{name} every {period:.1?}: {overruns} of {runs} overran")
}

fn describe_calls(calls: &[CallTally]) -> String {
    Columns::of(calls)
        .column("CALLER", |tally| &tally.caller)
        .column("MODULE", |tally| &tally.module)
        .column("FUNCTION", |tally| &tally.function)
        .column("CALLS", |tally| tally.count)
        .column("FAILED", |tally| tally.failures)
        .column("MEAN", |tally| format!("{:.1?}", tally.mean()))
        .render()
}
