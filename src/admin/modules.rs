//! What runs where on the bus, who calls whom, and moving a module.

use std::time::Duration;

use clap::{Args, Subcommand};
use loadtest::Client;
use protocol::api::{self, CallTally};

use super::escaped;
use crate::output::{Output, Verdict, table};

#[derive(Subcommand)]
pub(super) enum ModuleCommand {
    /// List who calls whom, how often, and how long a call takes
    Calls {
        /// Print the graph for Graphviz
        #[arg(long)]
        dot: bool,
    },
    /// Start a module on an engine; a script that runs elsewhere is copied with its state
    Start(Placement),
    /// Stop a module on one engine
    Retire(Placement),
    /// Start a module on an engine, and then retire it on every other
    Move(Placement),
}

#[derive(Args)]
pub(super) struct Placement {
    /// The module
    #[arg(value_parser = module_name)]
    name: String,
    /// An engine's id, or the beginning of exactly one
    engine: String,
}

/// Nothing but dots would not stay a part of the route's path.
fn module_name(text: &str) -> Result<String, String> {
    match text.trim().trim_matches('.') {
        "" => Err("write a module's name; `admin modules` lists them".to_owned()),
        _ => Ok(text.to_owned()),
    }
}

pub(super) async fn run(
    command: Option<ModuleCommand>,
    client: &Client,
    output: Output,
) -> anyhow::Result<Verdict> {
    match command {
        None => {
            let engines: Vec<api::Engine> = client.get("admin/modules").await?;
            output.print(&engines, || describe_engines(&engines));
        }
        Some(ModuleCommand::Calls { dot: true }) => {
            let dot = client.get_text("admin/modules.dot").await?;
            output.print(&serde_json::json!({ "dot": dot }), || dot.trim_end().to_owned());
        }
        Some(ModuleCommand::Calls { dot: false }) => {
            let engines: Vec<api::Engine> = client.get("admin/modules").await?;
            let calls = CallTally::summed(&engines);
            output.print(&calls, || describe_calls(&calls));
        }
        Some(ModuleCommand::Start(placement)) => order("start", placement, client, output).await?,
        Some(ModuleCommand::Retire(placement)) => {
            order("retire", placement, client, output).await?
        }
        Some(ModuleCommand::Move(placement)) => order("move", placement, client, output).await?,
    }
    Ok(Verdict::Passed)
}

async fn order(
    verb: &str,
    Placement { name, engine }: Placement,
    client: &Client,
    output: Output,
) -> anyhow::Result<()> {
    let path = format!("admin/modules/{}/{verb}", escaped(&name));
    let done: api::Done = client.post(&path, &api::OnEngine { engine }).await?;
    output.print(&done, || done.done.clone());
    Ok(())
}

fn describe_engines(engines: &[api::Engine]) -> String {
    let mut rows = Vec::new();
    let mut problems = Vec::new();
    for engine in engines {
        let row = |name: &str, is_script: bool, state: &str, routines: &str| {
            let kind = if is_script { "script" } else { "built-in" };
            [engine.id.as_str(), engine.title.as_str(), name, kind, state, routines]
                .map(str::to_owned)
        };
        for module in &engine.modules {
            let state = if module.is_running { "running" } else { "stopped" };
            let routines: Vec<_> = module.routines.iter().map(describe_routine).collect();
            rows.push(row(&module.name, module.is_script, state, &routines.join("; ")));
            if let Some(problem) = &module.problem {
                problems.push([format!("{} on {}:", module.name, engine.id), problem.clone()]);
            }
        }
        for name in &engine.provides {
            if engine.modules.iter().all(|module| module.name != *name) {
                rows.push(row(name, false, "stopped", ""));
            }
        }
    }
    let header = ["ENGINE", "PROCESS", "MODULE", "KIND", "STATE", "ROUTINES"];
    format!("{}\n\n{}", table(Some(header), rows), table(None, problems)).trim_end().to_owned()
}

fn describe_routine(routine: &api::Routine) -> String {
    let api::Routine { name, period_ms, runs, overruns } = routine;
    let period = Duration::try_from_secs_f64(period_ms / 1000.0).unwrap_or_default();
    format!("{name} every {period:.1?}: {overruns} of {runs} overran")
}

fn describe_calls(calls: &[CallTally]) -> String {
    let row = |tally: &CallTally| {
        [
            tally.caller.clone(),
            tally.module.clone(),
            tally.function.clone(),
            tally.count.to_string(),
            tally.failures.to_string(),
            format!("{:.1?}", tally.mean()),
        ]
    };
    table(Some(["CALLER", "MODULE", "FUNCTION", "CALLS", "FAILED", "MEAN"]), calls.iter().map(row))
}
