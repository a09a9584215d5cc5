//! Routes for load testers, who show that they hold the cluster secret.
//!
//! No limit by address applies here, and every character that is made is tagged as a tester's.

use axum::Json;
use protocol::{
    CharacterId, EngineId, ZoneId, api,
    calls::world::{AdminOrder, AdminOutcome, ZoneSpec},
    limits::BOTS_PER_REQUEST,
    ticket::{Ticket, TicketKind},
};

use super::{
    Created, JsonBody, JsonResult, Problem, Result, State, admin, created,
    play::{create_guest, random_character},
    worlds::{administer, start_world, world_of},
};

/// Where bots join the bus.
#[utoipa::path(get, path = "/testing/cluster", operation_id = "tester_cluster", security(("tester" = [])),
    responses((status = 200, body = api::Cluster)))]
pub(super) async fn cluster(state: State) -> JsonResult<api::Cluster> {
    admin::cluster(state).await
}

/// How many frames have been late, and how many were predicted to be.
#[utoipa::path(get, path = "/testing/frames", operation_id = "late_frames", security(("tester" = [])),
    responses((status = 200, body = api::FrameCounts)))]
pub(super) async fn frames(state: State) -> Json<api::FrameCounts> {
    Json(state.fleet.lock().frames)
}

/// Opens a zone instance, which closes after standing empty for a minute.
#[utoipa::path(post, path = "/testing/zones", request_body = api::NewZone, security(("tester" = [])),
    responses((status = 201, body = api::OpenedZone)))]
pub(super) async fn new_zone(
    state: State,
    JsonBody(new): JsonBody<api::NewZone>,
) -> Created<api::OpenedZone> {
    let api::NewZone { name, metres, monsters, seed } = new;
    let order = AdminOrder::OpenZone(ZoneSpec { name, metres, monsters, seed });
    match administer(&state, start_world(&state)?, order).await? {
        AdminOutcome::Opened(ZoneId(id)) => created(api::OpenedZone { id }),
        AdminOutcome::Done => Err(Problem::unavailable("The world opened no zone.")),
    }
}

/// Makes characters, and gives a ticket for each that needs no render node.
#[utoipa::path(post, path = "/testing/bots", request_body = api::NewBots, security(("tester" = [])),
    responses((status = 201, body = api::Bots)))]
pub(super) async fn new_bots(
    state: State,
    JsonBody(new): JsonBody<api::NewBots>,
) -> Created<api::Bots> {
    let node = engine_for(&new.engine, new.classes.len())?;
    let world = start_world(&state)?;
    let zone = new.zone.map(ZoneId);
    let pack = state.packs.current();
    let bots =
        new.classes.into_iter().map(|class| random_character(&pack, Some(class), None, true));
    let bots = bots.collect::<Result<_, _>>()?;
    let characters = state.store.create_characters(bots).await?;
    let tickets = characters.iter().map(|bot| state.sign(bot_ticket(bot.id, node, zone), world));
    created(api::Bots { world: world.to_string(), tickets: tickets.collect() })
}

/// Gives each of these bots a new ticket, to the world in which it was saved.
#[utoipa::path(post, path = "/testing/returns", request_body = api::ReturningBots, security(("tester" = [])), responses((status = 201, body = [api::Bots])))]
pub(super) async fn returning_bots(
    state: State,
    JsonBody(bots): JsonBody<api::ReturningBots>,
) -> Created<Vec<api::Bots>> {
    let node = engine_for(&bots.engine, bots.characters.len())?;
    let mut returns = Vec::new();
    let not_a_bot = || Problem::forbidden("Only a load test's characters may return in this way.");
    let ids: Result<Vec<CharacterId>, _> = bots.characters.iter().map(|id| id.parse()).collect();
    let ids = ids.map_err(|_| not_a_bot())?;
    if !state.store.are_testers(&ids).await? {
        return Err(not_a_bot());
    }
    for character in ids {
        let world = world_of(&state, character).await?;
        let tickets = vec![state.sign(bot_ticket(character, node, None), world)];
        returns.push(api::Bots { world: world.to_string(), tickets });
    }
    created(returns)
}

fn bot_ticket(character: CharacterId, node: EngineId, zone: Option<ZoneId>) -> Ticket {
    Ticket { character, node, zone, kind: TicketKind::Join, login: None }
}

fn engine_for(engine: &str, bots: usize) -> Result<EngineId> {
    if bots > BOTS_PER_REQUEST {
        return Err(Problem::bad_request(format!("One request may name {BOTS_PER_REQUEST} bots.")));
    }
    engine.parse().map_err(|_| Problem::bad_request("The engine is not a bus engine's id."))
}

/// Makes a guest for a viewer.
#[utoipa::path(post, path = "/testing/guests", operation_id = "new_tester_guest", request_body = api::NewGuest,
    security(("tester" = [])), responses((status = 201, body = api::Guest)))]
pub(super) async fn new_guest(
    state: State,
    JsonBody(new): JsonBody<api::NewGuest>,
) -> Created<api::Guest> {
    create_guest(&state, new.class, true).await
}
