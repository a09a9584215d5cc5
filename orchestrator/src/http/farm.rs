//! Routes with which an admin watches and steers the farm.

use std::{collections::BTreeSet, time::Duration};

use axum::{Json, extract::Path, http::StatusCode};
use bus::Route;
use protocol::{
    CharacterId, EngineId, api,
    calls::{
        orchestrator::{self, Duty},
        world::{self, ListZones},
    },
};
use serde::Deserialize;

use super::{
    State,
    problem::{Body, Options, Problem},
};
use crate::{Shared, scaling::FIXED_NODES};

/// A node takes an order with the answer to one report, and shows it in the next.
const ORDER_DEADLINE: Duration = Duration::from_secs(3);

const LISTED_STAYS: u32 = 200;

impl Shared {
    pub(crate) async fn fixed_nodes(&self) -> Result<Option<usize>, store::StoreError> {
        Ok(self.store.setting(FIXED_NODES).await?.and_then(|nodes| nodes.parse().ok()))
    }

    async fn describe_scale(&self) -> api::Scale {
        // The console must still show the farm while the database is away.
        let fixed_nodes = self.fixed_nodes().await.ok().flatten();
        let nodes = self.usher.fleet.lock().capacities();
        let scaling = self.scaling.as_ref();
        let (limits, prefix) =
            scaling.map(|scaling| (scaling.limits, scaling.provider.prefix())).unzip();
        let is_own = |name: &str| prefix.as_ref().is_some_and(|prefix| name.starts_with(prefix));
        api::Scale {
            scaler: scaling.map(|scaling| scaling.provider.name().to_owned()),
            min_nodes: limits.map_or(0, |limits| limits.min_nodes),
            max_nodes: limits.map_or(0, |limits| limits.max_nodes),
            fixed_nodes,
            nodes: nodes
                .iter()
                .filter(|node| node.duty == Duty::Serving && is_own(&node.name))
                .count(),
            room: nodes.iter().map(|node| node.room).sum(),
            buffer: limits.map_or(0, |limits| limits.buffer),
        }
    }

    /// Returns once the node has shown that it has the order.
    async fn set_duty(&self, typed: &str, duty: Duty) -> Result<Json<api::Drain>, Problem> {
        let gone = || {
            Problem::new(
                StatusCode::NOT_FOUND,
                "no_such_node",
                format!(
                    "No one node has the id or the name {:?}. `admin nodes` lists them.",
                    protocol::play::inert_line(typed, 64)
                ),
            )
        };
        let id: EngineId = self.usher.fleet.lock().find(typed).ok_or_else(gone)?;
        let obeyed = async {
            loop {
                let (present, drain) = self.usher.fleet.lock().drain_of(id).ok_or_else(gone)?;
                match present {
                    Duty::Leaving if duty == Duty::Serving => {
                        return Err(Problem::new(
                            StatusCode::CONFLICT,
                            "declined",
                            "The node is stopping, which cannot be undone.",
                        ));
                    }
                    _ if present == duty || present == Duty::Leaving => return Ok(Json(drain)),
                    _ => self.usher.fleet.lock().order_duty(id, duty),
                }
                tokio::time::sleep(protocol::TICK).await;
            }
        };
        tokio::time::timeout(ORDER_DEADLINE, obeyed)
            .await
            .map_err(|_| Problem::unavailable("The node has not taken the order yet."))?
    }
}

/// The devices with their loads, and the farm's size.
#[utoipa::path(get, path = "/admin/farm", security(("admin" = [])), responses((status = 200, body = api::Farm)))]
pub(super) async fn overview(shared: State) -> Json<api::Farm> {
    let scale = shared.describe_scale().await;
    let alarms = shared.standing_alarms().await;
    let fleet = shared.usher.fleet.lock();
    Json(api::Farm {
        alarms,
        orchestrators: shared.bus.find(orchestrator::MODULE, Route::Any).len(),
        worlds: shared.bus.find(world::MODULE, Route::Any).len(),
        pack: hex::encode(&shared.pack().hash()[..6]),
        risk: fleet.risk.share(),
        queued: fleet.queued(),
        devices: fleet.devices(),
        scale,
    })
}

/// The first hundred who wait for a place.
#[utoipa::path(get, path = "/admin/queue", security(("admin" = [])), responses((status = 200, body = [api::Waiting])))]
pub(super) async fn queue(shared: State) -> Result<Json<Vec<api::Waiting>>, Problem> {
    let head = shared.usher.queue().await?;
    let ids: Vec<_> = head.iter().map(|applicant| applicant.character).collect();
    let names = shared.store.names_of(&ids).await.unwrap_or_default();
    let waiting = head.iter().zip(1..).map(|(applicant, position)| api::Waiting {
        position,
        character: names
            .get(&applicant.character)
            .cloned()
            .unwrap_or_else(|| applicant.character.to_string()),
        waited_s: crate::unix_seconds().saturating_sub(applicant.since_unix_seconds),
    });
    Ok(Json(waiting.collect()))
}

/// Every running instance of a zone.
#[utoipa::path(get, path = "/admin/zones", security(("admin" = [])), responses((status = 200, body = [api::ZoneStatus])))]
pub(super) async fn zones(shared: State) -> Json<Vec<api::ZoneStatus>> {
    Json(shared.ask_worlds(|| ListZones).await)
}

/// What the orchestrators have lately chosen to do, and why, the newest first.
#[utoipa::path(get, path = "/admin/decisions", security(("admin" = [])), responses((status = 200, body = [api::Decision])))]
pub(super) async fn decisions(shared: State) -> Result<Json<Vec<api::Decision>>, Problem> {
    let mut decisions = shared.usher.decisions().await?;
    let character = |decision: &api::Decision| decision.subject.parse::<CharacterId>().ok();
    let ids: BTreeSet<_> = decisions.iter().filter_map(character).collect();
    let names = shared.store.names_of(&Vec::from_iter(ids)).await.unwrap_or_default();
    for decision in &mut decisions {
        if let Some(name) = character(decision).and_then(|id| names.get(&id)) {
            decision.subject.clone_from(name);
        }
    }
    Ok(Json(decisions))
}

/// Moves a node's players to others, and sends it no more. `id` may be its name.
#[utoipa::path(post, path = "/admin/nodes/{id}/drain", params(("id" = String, Path)), security(("admin" = [])), responses((status = 200, body = api::Drain), (status = 404, body = api::Problem)))]
pub(super) async fn drain(
    shared: State,
    Path(id): Path<String>,
) -> Result<Json<api::Drain>, Problem> {
    shared.logged("drain", &id, "", shared.set_duty(&id, Duty::DrainedByAdmin)).await
}

/// Lets a drained node take players again.
#[utoipa::path(delete, path = "/admin/nodes/{id}/drain", params(("id" = String, Path)), security(("admin" = [])), responses((status = 200, body = api::Drain), (status = 404, body = api::Problem)))]
pub(super) async fn undrain(
    shared: State,
    Path(id): Path<String>,
) -> Result<Json<api::Drain>, Problem> {
    shared.logged("undrain", &id, "", shared.set_duty(&id, Duty::Serving)).await
}

/// The scaler's limits, and where it stands.
#[utoipa::path(get, path = "/admin/scale", security(("admin" = [])), responses((status = 200, body = api::Scale)))]
pub(super) async fn scale(shared: State) -> Json<api::Scale> {
    Json(shared.describe_scale().await)
}

/// Fixes the number of the scaler's nodes, or hands it back to the policy.
#[utoipa::path(put, path = "/admin/scale", request_body = api::NewScale, security(("admin" = [])), responses((status = 200, body = api::Scale), (status = 400, body = api::Problem), (status = 409, description = "`no_scaler`", body = api::Problem)))]
pub(super) async fn set_scale(
    shared: State,
    Body(new): Body<api::NewScale>,
) -> Result<Json<api::Scale>, Problem> {
    let nodes = new.nodes.map(|nodes| nodes.to_string());
    let deed = async {
        let none = || {
            Problem::new(
                StatusCode::CONFLICT,
                "no_scaler",
                "Nothing starts and stops nodes here. Start the orchestrator with --scaler.",
            )
        };
        let most = shared.scaling.as_ref().ok_or_else(none)?.limits.max_nodes;
        if new.nodes > Some(most) {
            return Err(Problem::bad_request(format!("--max-nodes allows {most} nodes at most.")));
        }
        shared.store.set_setting(FIXED_NODES, nodes.as_deref()).await?;
        Ok(Json(shared.describe_scale().await))
    };
    shared.logged("scale", "", nodes.as_deref().unwrap_or("auto"), deed).await
}

#[derive(Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Whose {
    /// A session's id, or its first six digits or more.
    session: Option<String>,
    character: Option<String>,
}

/// The last week's streams, the newest first.
#[utoipa::path(get, path = "/admin/history", params(Whose), security(("admin" = [])), responses((status = 200, body = [api::Stay]), (status = 400, body = api::Problem)))]
pub(super) async fn history(
    shared: State,
    Options(whose): Options<Whose>,
) -> Result<Json<Vec<api::Stay>>, Problem> {
    let session = whose.session.map(|typed| typed.trim().to_ascii_lowercase());
    let is_id = |id: &String| {
        (6..=16).contains(&id.len()) && id.bytes().all(|digit| digit.is_ascii_hexdigit())
    };
    if !session.iter().all(is_id) {
        return Err(Problem::bad_request(
            "A session's id is from 6 to 16 of the digits 0-9 and a-f.",
        ));
    }
    Ok(Json(
        shared.store.stays(session.as_deref(), whose.character.as_deref(), LISTED_STAYS).await?,
    ))
}
