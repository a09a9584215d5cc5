//! Routes for load testers, who show that they hold the cluster secret.
//!
//! No limit by address applies here, and every character that is made is tagged as a tester's.

use std::time::SystemTime;

use axum::Json;
use protocol::{
    ZoneId, api,
    calls::world::{AdminOrder, AdminOutcome, Ticket, ZoneSpec},
    limits::BOTS_PER_REQUEST,
};

use super::{
    Problem, State, admin,
    play::{Created, created},
    problem::Body,
};

/// Where bots join the bus.
#[utoipa::path(get, path = "/testing/cluster", operation_id = "tester_cluster", security(("tester" = [])),
    responses((status = 200, body = api::Cluster)))]
pub(super) async fn cluster(shared: State) -> Result<Json<api::Cluster>, Problem> {
    admin::cluster(shared).await
}

/// How many frames have been late, and how many were predicted to be.
#[utoipa::path(get, path = "/testing/frames", operation_id = "late_frames", security(("tester" = [])),
    responses((status = 200, body = api::Frames)))]
pub(super) async fn frames(shared: State) -> Json<api::Frames> {
    Json(shared.fleet.lock().frames)
}

/// Opens a zone instance, which closes after standing empty for a minute.
#[utoipa::path(post, path = "/testing/zones", request_body = api::NewZone, security(("tester" = [])),
    responses((status = 201, body = api::Zone)))]
pub(super) async fn new_zone(shared: State, Body(new): Body<api::NewZone>) -> Created<api::Zone> {
    let api::NewZone { name, metres, monsters, seed } = new;
    match shared
        .administer(
            shared.world()?,
            AdminOrder::OpenZone(ZoneSpec { name, metres, monsters, seed }),
        )
        .await?
    {
        AdminOutcome::Opened(ZoneId(id)) => created(api::Zone { id }),
        AdminOutcome::Done => Err(Problem::unavailable("The world opened no zone.")),
    }
}

/// Makes characters, and gives a ticket for each that needs no render node.
#[utoipa::path(post, path = "/testing/bots", request_body = api::NewBots, security(("tester" = [])),
    responses((status = 201, body = api::Bots)))]
pub(super) async fn new_bots(shared: State, Body(new): Body<api::NewBots>) -> Created<api::Bots> {
    let node = new
        .engine
        .parse()
        .map_err(|_| Problem::bad_request("The engine is not a bus engine's id."))?;
    if new.classes.len() > BOTS_PER_REQUEST {
        return Err(Problem::bad_request(format!("One request may make {BOTS_PER_REQUEST} bots.")));
    }
    let (world, zone) = (shared.world()?, new.zone.map(ZoneId));
    let drafts = new
        .classes
        .into_iter()
        .map(|class| shared.draft(Some(class), None, true))
        .collect::<Result<_, _>>()?;
    let characters = shared.store.create(drafts).await?;
    let tickets = characters.iter().map(|character| {
        shared.key.sign(Ticket { character: character.id, node, zone }, world, SystemTime::now())
    });
    created(api::Bots { world: world.to_string(), tickets: tickets.collect() })
}

/// Makes a guest for a viewer.
#[utoipa::path(post, path = "/testing/guests", operation_id = "new_tester_guest", request_body = api::NewGuest,
    security(("tester" = [])), responses((status = 201, body = api::Guest)))]
pub(super) async fn new_guest(
    shared: State,
    Body(new): Body<api::NewGuest>,
) -> Created<api::Guest> {
    shared.create_guest(new.class, true).await
}
