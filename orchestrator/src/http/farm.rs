//! Routes with which an admin monitors and controls the farm.

use std::{collections::BTreeSet, time::Duration};

use axum::{Json, extract::Path};
use bus::Route;
use protocol::{
    CharacterId, EngineId, api,
    calls::{
        orchestrator::{self, DrainState},
        world::{self, ListZones},
    },
};
use serde::Deserialize;

use super::{
    JsonBody, JsonResult, Problem, QueryParams, State, admin_log::logged, worlds::list_from_worlds,
};
use crate::{clock::unix_seconds, scaling, state::AppState};

/// A node takes an order with the answer to one report, and shows it in the next.
const ORDER_DEADLINE: Duration = Duration::from_secs(3);

const LISTED_PLAY_SESSIONS: u32 = 200;

async fn describe_scale(state: &AppState) -> api::Scale {
    // The console must still show the farm while the database is down.
    let fixed_nodes = scaling::fixed_nodes(&state.store).await.ok().flatten();
    let nodes = state.fleet.lock().capacities();
    let scaling = state.settings.scaling.as_ref();
    let limits = scaling.map(|scaling| scaling.limits);
    let prefix = scaling.map(|scaling| scaling.provider.prefix());
    let is_own = |name: &str| prefix.as_ref().is_some_and(|prefix| name.starts_with(prefix));
    let serving =
        nodes.iter().filter(|node| node.drain_state == DrainState::Serving && is_own(&node.name));
    api::Scale {
        scaler: scaling.map(|scaling| scaling.provider.as_ref().to_owned()),
        min_nodes: limits.map_or(0, |limits| limits.min_nodes),
        max_nodes: limits.map_or(0, |limits| limits.max_nodes),
        fixed_nodes,
        nodes: serving.count(),
        room: nodes.iter().map(|node| node.room).sum(),
        buffer: limits.map_or(0, |limits| limits.buffer),
    }
}

/// Returns once the node has shown that it has the order.
async fn set_drain(state: &AppState, typed: &str, wanted: DrainState) -> JsonResult<api::Drain> {
    let gone = || {
        let typed = protocol::play::sanitize_line(typed, 64);
        let detail =
            format!("No one node has the id or the name {typed:?}. `admin nodes` lists them.");
        Problem::not_found("no_such_node", detail)
    };
    let id: EngineId = state.fleet.lock().find(typed).ok_or_else(gone)?;
    let acknowledged = async {
        loop {
            let (present, drain) = state.fleet.lock().drain_of(id).ok_or_else(gone)?;
            match present {
                DrainState::Leaving if wanted == DrainState::Serving => {
                    let detail = "The node is stopping, which cannot be undone.";
                    return Err(Problem::conflict("declined", detail));
                }
                _ if present == wanted || present == DrainState::Leaving => return Ok(Json(drain)),
                _ => state.fleet.lock().order(id, |orders| orders.drain_state = Some(wanted)),
            }
            tokio::time::sleep(protocol::TICK).await;
        }
    };
    let outcome = tokio::time::timeout(ORDER_DEADLINE, acknowledged).await;
    outcome.map_err(|_| Problem::unavailable("The node has not taken the order yet."))?
}

/// The devices with their loads, and the farm's size.
#[utoipa::path(get, path = "/admin/farm", security(("admin" = [])), responses((status = 200, body = api::Farm)))]
pub(super) async fn overview(state: State) -> Json<api::Farm> {
    let scale = describe_scale(&state).await;
    let alarms = state.alarms.active(&state.bus).await;
    let fleet = state.fleet.lock();
    Json(api::Farm {
        alarms,
        orchestrators: state.bus.find(orchestrator::MODULE, Route::Any).len(),
        worlds: state.bus.find(world::MODULE, Route::Any).len(),
        pack: hex::encode(&state.packs.current().hash()[..6]),
        risk: fleet.risk.share(),
        queued: fleet.queued,
        devices: fleet.devices(),
        scale,
    })
}

/// The first hundred who wait for a place.
#[utoipa::path(get, path = "/admin/queue", security(("admin" = [])), responses((status = 200, body = [api::QueuedPlayer])))]
pub(super) async fn queue(state: State) -> JsonResult<Vec<api::QueuedPlayer>> {
    let head = state.admission.queue().await?;
    let ids: Vec<_> = head.iter().map(|request| request.character).collect();
    let names = state.store.names_of(&ids).await.unwrap_or_default();
    let name_of = |id: CharacterId| names.get(&id).cloned().unwrap_or_else(|| id.to_string());
    let waiting = head.iter().zip(1..).map(|(request, position)| api::QueuedPlayer {
        position,
        character: name_of(request.character),
        waited_s: unix_seconds().saturating_sub(request.since_unix_seconds),
    });
    Ok(Json(waiting.collect()))
}

/// Every running instance of a zone.
#[utoipa::path(get, path = "/admin/zones", security(("admin" = [])), responses((status = 200, body = [api::ZoneStatus])))]
pub(super) async fn zones(state: State) -> Json<Vec<api::ZoneStatus>> {
    Json(list_from_worlds(&state.bus, || ListZones).await)
}

/// What the orchestrators have lately chosen to do, and why, the newest first.
#[utoipa::path(get, path = "/admin/decisions", security(("admin" = [])), responses((status = 200, body = [api::Decision])))]
pub(super) async fn decisions(state: State) -> JsonResult<Vec<api::Decision>> {
    let mut decisions = state.admission.decisions().await?;
    let character = |decision: &api::Decision| decision.subject.parse::<CharacterId>().ok();
    let ids: BTreeSet<_> = decisions.iter().filter_map(character).collect();
    let names = state.store.names_of(&Vec::from_iter(ids)).await.unwrap_or_default();
    for decision in &mut decisions {
        if let Some(name) = character(decision).and_then(|id| names.get(&id)) {
            decision.subject.clone_from(name);
        }
    }
    Ok(Json(decisions))
}

/// Moves a node's players to others, and sends it no more. `id` may be its name.
#[utoipa::path(post, path = "/admin/nodes/{id}/drain", params(("id" = String, Path)), security(("admin" = [])), responses((status = 200, body = api::Drain), (status = 404, body = api::Problem)))]
pub(super) async fn drain(state: State, Path(id): Path<String>) -> JsonResult<api::Drain> {
    logged(&state.store, "drain", &id, "", set_drain(&state, &id, DrainState::DrainedByAdmin)).await
}

/// Lets a drained node take players again.
#[utoipa::path(delete, path = "/admin/nodes/{id}/drain", params(("id" = String, Path)), security(("admin" = [])), responses((status = 200, body = api::Drain), (status = 404, body = api::Problem)))]
pub(super) async fn undrain(state: State, Path(id): Path<String>) -> JsonResult<api::Drain> {
    logged(&state.store, "undrain", &id, "", set_drain(&state, &id, DrainState::Serving)).await
}

/// The scaler's limits, and where it stands.
#[utoipa::path(get, path = "/admin/scale", security(("admin" = [])), responses((status = 200, body = api::Scale)))]
pub(super) async fn scale(state: State) -> Json<api::Scale> {
    Json(describe_scale(&state).await)
}

/// Fixes the number of the scaler's nodes, or hands it back to the policy.
#[utoipa::path(put, path = "/admin/scale", request_body = api::NewScale, security(("admin" = [])), responses((status = 200, body = api::Scale), (status = 400, body = api::Problem), (status = 409, description = "`no_scaler`", body = api::Problem)))]
pub(super) async fn set_scale(
    state: State,
    JsonBody(new): JsonBody<api::NewScale>,
) -> JsonResult<api::Scale> {
    let nodes = new.nodes.map(|nodes| nodes.to_string());
    let work = async {
        let detail = "Nothing starts and stops nodes here. Start the orchestrator with --scaler.";
        let none = || Problem::conflict("no_scaler", detail);
        let most = state.settings.scaling.as_ref().ok_or_else(none)?.limits.max_nodes;
        if new.nodes > Some(most) {
            return Err(Problem::bad_request(format!("--max-nodes allows {most} nodes at most.")));
        }
        state.store.set_setting(scaling::FIXED_NODES, nodes.as_deref()).await?;
        Ok(Json(describe_scale(&state).await))
    };
    logged(&state.store, "scale", "", nodes.as_deref().unwrap_or("auto"), work).await
}

#[derive(Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct HistoryFilter {
    /// A session's id, or its first six digits or more.
    session: Option<String>,
    character: Option<String>,
}

/// The last week's streams, the newest first.
#[utoipa::path(get, path = "/admin/history", params(HistoryFilter), security(("admin" = [])), responses((status = 200, body = [api::PlaySession]), (status = 400, body = api::Problem)))]
pub(super) async fn history(
    state: State,
    QueryParams(filter): QueryParams<HistoryFilter>,
) -> JsonResult<Vec<api::PlaySession>> {
    let session = filter.session.map(|typed| typed.trim().to_ascii_lowercase());
    let is_id = |id: &String| {
        (6..=16).contains(&id.len()) && id.bytes().all(|digit| digit.is_ascii_hexdigit())
    };
    if !session.iter().all(is_id) {
        let detail = "A session's id is from 6 to 16 of the digits 0-9 and a-f.";
        return Err(Problem::bad_request(detail));
    }
    let character = filter.character.as_deref();
    Ok(Json(state.store.play_sessions(session.as_deref(), character, LISTED_PLAY_SESSIONS).await?))
}
