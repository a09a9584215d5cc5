//! Routes with which an admin sees what runs where on the bus, and changes it.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use axum::{Json, extract::Path, http::header::CONTENT_TYPE, response::IntoResponse};
use bus::{Bus, CallError, Route};
use protocol::{
    EngineId,
    api::{self, CallTally, Engine},
    calls::{
        Call,
        engine::{self, Describe, Export, Manage, ModuleOrder},
    },
    play::sanitize_line,
};
use serde_bytes::ByteBuf;
use tokio::task::JoinSet;

use super::{Done, JsonBody, Problem, Result, State, admin_log::logged, done, quoted};
use crate::state::AppState;

/// The console asks every second, and a paused engine must not hold up the list.
const DESCRIBE_DEADLINE: Duration = Duration::from_secs(1);

/// A move takes three of these at most, and the console waits for 15 seconds.
const ORDER_DEADLINE: Duration = Duration::from_secs(4);

/// Characters of an engine's refusal, which may quote a script's error.
const REFUSAL_CHARACTERS: usize = 1000;

/// The engines that run a module, each with whether it is a script there.
type ModuleHosts = Vec<(EngineId, bool)>;

fn all_engines(bus: &Bus) -> Vec<EngineId> {
    bus.find(engine::MODULE, Route::Any)
}

fn engine_named(bus: &Bus, typed: &str) -> Result<EngineId> {
    let start = typed.trim().to_ascii_lowercase();
    let mut engines = all_engines(bus);
    engines.retain(|engine| !start.is_empty() && engine.to_string().starts_with(&start));
    if let [engine] = engines[..] {
        return Ok(engine);
    }
    let detail = format!(
        "No one engine has an id that begins with {}. `admin modules` lists them.",
        quoted(typed)
    );
    Err(Problem::not_found("no_such_engine", detail))
}

/// Asks them all at once. The answers are in no order.
async fn call_each<C: Call + Sync>(
    bus: &Bus,
    deadline: Duration,
    calls: Vec<(EngineId, C)>,
) -> Vec<(EngineId, Result<C::Reply, CallError>)> {
    let mut asked = JoinSet::new();
    for (engine, call) in calls {
        let bus = bus.clone();
        asked.spawn(async move {
            (engine, bus.call_within(deadline, Route::Engine(engine), call).await)
        });
    }
    asked.join_all().await
}

/// Those that answer, in an order that does not change from one time to the next.
async fn describe_engines(bus: &Bus) -> Vec<Engine> {
    let calls = all_engines(bus).into_iter().map(|engine| (engine, Describe)).collect();
    let answers = call_each::<Describe>(bus, DESCRIBE_DEADLINE, calls).await;
    let mut engines = Vec::new();
    for (id, answer) in answers {
        engines.extend(answer.ok().map(|engine| Engine { id: id.to_string(), ..engine }));
    }
    engines.sort_by(|one, other| (&one.title, &one.id).cmp(&(&other.title, &other.id)));
    engines
}

async fn hosts_of(bus: &Bus, name: &str) -> ModuleHosts {
    let host = |engine: &Engine| -> Option<(EngineId, bool)> {
        let module =
            engine.modules.iter().find(|module| module.name == name && module.is_running)?;
        Some((engine.id.parse().ok()?, module.is_script))
    };
    describe_engines(bus).await.iter().filter_map(host).collect()
}

/// A host that fails to answer stops the start, which would otherwise lose the script's state.
async fn export_script(
    bus: &Bus,
    name: &str,
    hosts: &ModuleHosts,
    to: EngineId,
) -> Result<Option<ByteBuf>> {
    let scripts = hosts.iter().filter(|(_, is_script)| *is_script).map(|(host, _)| *host);
    let Some(host) = scripts.max_by_key(|host| bus.has_authority(*host)) else {
        return Ok(None);
    };
    // Whoever has the cluster secret can run a script of any name.
    if bus.has_authority(to) && !bus.has_authority(host) {
        let detail = format!(
            "{} runs only on engine {host}, which lacks the realm's database, so its text is \
             not trusted here. Put the file in this engine's --modules, or retire it there first.",
            quoted(name)
        );
        return Err(Problem::conflict("declined", detail));
    }
    let export = Export { module: name.to_owned() };
    Ok(bus.call_within(ORDER_DEADLINE, Route::Engine(host), export).await?)
}

/// Each of the engines is given the order, even if another refuses it.
async fn send_order(state: &AppState, engines: Vec<EngineId>, order: ModuleOrder) -> Result<()> {
    let signed = |engine| (engine, Manage(state.sign(order.clone(), engine)));
    let calls = engines.into_iter().map(signed).collect();
    let answers = call_each::<Manage>(&state.bus, ORDER_DEADLINE, calls).await;
    answers.into_iter().try_for_each(|(engine, answer)| match answer {
        Ok(Ok(())) => Ok(()),
        Ok(Err(refusal)) => {
            let refusal = sanitize_line(&refusal, REFUSAL_CHARACTERS);
            let detail = format!("Engine {engine} declined: {}.", refusal.trim_end_matches('.'));
            Err(Problem::conflict("declined", detail))
        }
        Err(error) => Err(Problem::unavailable(format!(
            "Engine {engine} has not confirmed the order: {error}. It may still take effect."
        ))),
    })
}

/// A module that runs there already is left as it is, so a move that failed can be repeated.
/// Returns the engine that `typed` names, and those that ran the module before.
async fn start_on(state: &AppState, name: &str, typed: &str) -> Result<(EngineId, ModuleHosts)> {
    let engine = engine_named(&state.bus, typed)?;
    let hosts = hosts_of(&state.bus, name).await;
    if hosts.iter().all(|(host, _)| *host != engine) {
        let parcel = export_script(&state.bus, name, &hosts, engine).await?;
        let order = ModuleOrder::Start { module: name.to_owned(), parcel };
        send_order(state, vec![engine], order).await?;
    }
    Ok((engine, hosts))
}

/// Every engine that answers within a second, with its modules and their calls.
#[utoipa::path(get, path = "/admin/modules", security(("admin" = [])), responses((status = 200, body = [api::Engine])))]
pub(super) async fn list_modules(state: State) -> Json<Vec<Engine>> {
    Json(describe_engines(&state.bus).await)
}

/// Who calls whom, how often and at what mean time, for Graphviz.
#[utoipa::path(get, path = "/admin/modules.dot", security(("admin" = [])),
    responses((status = 200, body = String, content_type = "text/vnd.graphviz")))]
pub(super) async fn call_graph(state: State) -> impl IntoResponse {
    let graph = graphviz(&describe_engines(&state.bus).await);
    ([(CONTENT_TYPE, "text/vnd.graphviz; charset=utf-8")], graph)
}

/// Starts a module on an engine. A script that runs elsewhere is copied with its state.
#[utoipa::path(post, path = "/admin/modules/{name}/start", params(("name" = String, Path)),
    request_body = api::OnEngine, security(("admin" = [])),
    responses((status = 200, body = api::Done),
        (status = 404, description = "`no_such_engine`", body = api::Problem),
        (status = 409, description = "`declined`", body = api::Problem)))]
pub(super) async fn start_module(
    state: State,
    Path(name): Path<String>,
    JsonBody(on): JsonBody<api::OnEngine>,
) -> Done {
    let work = async {
        let (engine, _) = start_on(&state, &name, &on.engine).await?;
        done(format!("{} runs on engine {engine}.", quoted(&name)))
    };
    logged(&state.store, "start module", &name, &on.engine, work).await
}

/// Stops a module on one engine.
#[utoipa::path(post, path = "/admin/modules/{name}/retire", params(("name" = String, Path)),
    request_body = api::OnEngine, security(("admin" = [])),
    responses((status = 200, body = api::Done),
        (status = 404, description = "`no_such_engine`", body = api::Problem),
        (status = 409, description = "`declined`", body = api::Problem)))]
pub(super) async fn retire_module(
    state: State,
    Path(name): Path<String>,
    JsonBody(on): JsonBody<api::OnEngine>,
) -> Done {
    let work = async {
        let engine = engine_named(&state.bus, &on.engine)?;
        let order = ModuleOrder::Retire { module: name.clone() };
        send_order(&state, vec![engine], order).await?;
        done(format!("{} is retired on engine {engine}.", quoted(&name)))
    };
    logged(&state.store, "retire module", &name, &on.engine, work).await
}

/// Starts a module on an engine, and only then retires it on every other.
#[utoipa::path(post, path = "/admin/modules/{name}/move", params(("name" = String, Path)),
    request_body = api::OnEngine, security(("admin" = [])),
    responses((status = 200, body = api::Done),
        (status = 404, description = "`no_such_engine`", body = api::Problem),
        (status = 409, description = "`declined`", body = api::Problem)))]
pub(super) async fn move_module(
    state: State,
    Path(name): Path<String>,
    JsonBody(on): JsonBody<api::OnEngine>,
) -> Done {
    let work = async {
        let (engine, hosts) = start_on(&state, &name, &on.engine).await?;
        // An engine that was too slow to describe itself still advertises the module.
        let mut others = BTreeSet::from_iter(state.bus.find(&name, Route::Any));
        others.extend(hosts.iter().map(|(host, _)| *host));
        others.remove(&engine);
        let started = format!("{} runs on engine {engine}", quoted(&name));
        let retire = ModuleOrder::Retire { module: name.clone() };
        let retired = send_order(&state, Vec::from_iter(others), retire).await;
        // A module may end by itself when it sees its successor, and then cannot be retired.
        if retired.is_err() && state.bus.find(&name, Route::Any) != [engine] {
            retired.map_err(|problem| problem.and(&format!("{started} as well.")))?;
        }
        done(format!("{started}, and on no other."))
    };
    logged(&state.store, "move module", &name, &on.engine, work).await
}

/// The call graph in Graphviz's language.
///
/// One node a module, wherever it runs, and one edge a pair, with a line for each function.
fn graphviz(engines: &[Engine]) -> String {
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
    let mut text = format!("digraph modules {{\n  rankdir=LR;\n  node [shape=box];\n{nodes}");
    for ((from, to), label) in edges {
        text += &format!("  \"{from}\" -> \"{to}\" [label=\"{label}\"];\n");
    }
    text + "}\n"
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
        let graph = graphviz(&[engine("view", 3, 0, 1000.0), engine("view", 1, 1, 5000.0)]);

        let edge = r#""view" -> "cube" [label="turn: 4 × 2.0ms, 1 failed\l"];"#;
        assert!(graph.contains(edge), "{graph}");
    }

    #[test]
    fn a_name_stays_within_its_quotes() {
        let graph = graphviz(&[engine("a\"&lt;\n\\", 0, 0, f64::NAN)]);

        assert!(graph.contains("  \"a\\\"&amp;lt;\u{fffd}\\\\\" -> \"cube\""), "{graph}");
    }
}
