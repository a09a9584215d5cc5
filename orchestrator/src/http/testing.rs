//! Routes for load testers, who show that they hold the cluster secret.
//!
//! No limit by address applies here, and every character that is made is tagged as a tester's.

use std::time::SystemTime;

use axum::Json;
use protocol::{
    ZoneId, api,
    calls::world::{AdminOrder, AdminOutcome, Entry, Ticket, ZoneSpec},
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
    Json(shared.usher.fleet.lock().frames)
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
    let node = engine_for(&new.engine, new.classes.len())?;
    let world = shared.world()?;
    let zone = new.zone.map(ZoneId);
    let drafts = new
        .classes
        .into_iter()
        .map(|class| shared.draft(Some(class), None, true))
        .collect::<Result<_, _>>()?;
    let characters = shared.store.create(drafts).await?;
    let tickets = characters.iter().map(|character| {
        shared.key.sign(
            Ticket { character: character.id, node, zone, entry: Entry::Join, login: None },
            world,
            SystemTime::now(),
        )
    });
    created(api::Bots { world: world.to_string(), tickets: tickets.collect() })
}

/// Gives each of these bots a new ticket, to the world in which it was saved.
#[utoipa::path(post, path = "/testing/returns", request_body = api::ReturningBots, security(("tester" = [])), responses((status = 201, body = [api::Bots])))]
pub(super) async fn returning_bots(
    shared: State,
    Body(bots): Body<api::ReturningBots>,
) -> Created<Vec<api::Bots>> {
    let node = engine_for(&bots.engine, bots.characters.len())?;
    let mut returns = Vec::new();
    let not_a_bot = || Problem::forbidden("Only a load test's characters may return in this way.");
    let ids: Vec<_> = bots
        .characters
        .iter()
        .map(|id| id.parse().map_err(|_| not_a_bot()))
        .collect::<Result<_, _>>()?;
    if !shared.store.are_testers(&ids).await? {
        return Err(not_a_bot());
    }
    for character in ids {
        let world = shared.world_of(character).await?;
        let ticket = Ticket { character, node, zone: None, entry: Entry::Join, login: None };
        returns.push(api::Bots {
            world: world.to_string(),
            tickets: vec![shared.key.sign(ticket, world, SystemTime::now())],
        });
    }
    created(returns)
}

fn engine_for(engine: &str, bots: usize) -> Result<protocol::EngineId, Problem> {
    if bots > BOTS_PER_REQUEST {
        return Err(Problem::bad_request(format!("One request may name {BOTS_PER_REQUEST} bots.")));
    }
    engine.parse().map_err(|_| Problem::bad_request("The engine is not a bus engine's id."))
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
