//! How a player joins: a guest account, a ticket, and a WebRTC connection. A spectator needs only
//! the last.

use std::time::{Instant, SystemTime};

use axum::{
    Json,
    http::{HeaderMap, StatusCode},
};
use bus::Route;
use content::Pack;
use protocol::{
    CharacterId, EngineId, LoginId, Secret, ZoneId, api,
    calls::{
        node::{OpenView, ViewError, Watch},
        world::{Survey, WorldError},
    },
    random_bytes,
    ticket::{Ticket, TicketKind},
    video::ViewSettings,
};
use serde::Deserialize;
use store::NewCharacter;

use super::{
    Created, JsonBody, Problem, QueryParams, Result, State,
    address::throttle,
    auth,
    characters::{describe_character, resolve_class},
    created,
    worlds::{end_revoked_streams, world_for},
};
use crate::{
    admission::JoinStatus, clock::unix_seconds, fleet::JoinRequest, rate_limit::AddressPrefix,
    state::AppState,
};

/// Unless an admin says otherwise, one address's guests get half of the farm, within these.
const MIN_GUESTS_PER_ADDRESS: usize = 2;
const MAX_GUESTS_PER_ADDRESS: usize = 16;

/// A character of `class`, or of the first class, with a name from the pack's lists.
pub(super) fn random_character(
    pack: &Pack,
    class: Option<String>,
    token: Option<String>,
    tester: bool,
) -> Result<NewCharacter> {
    let class = resolve_class(pack, class)?;
    let random = || u32::from_le_bytes(random_bytes()) as usize;
    let pick = |words: &Vec<String>| words[random() % words.len()].clone();
    let name = pack.rules.guest_names.iter().map(pick).collect();
    Ok(NewCharacter { name, class, token, tester })
}

fn ice_servers(state: &AppState, user: &str) -> Vec<api::IceServer> {
    state.settings.relays.iter().map(|relays| relays.credentials(user, unix_seconds())).collect()
}

fn limit_joins(state: &AppState, character: CharacterId) -> Result<()> {
    throttle(&state.join_limit, character, "This character has asked to join too often.")
}

fn limit_guests(state: &AppState, guest: CharacterId, from: AddressPrefix) -> Result<()> {
    if from.is_local() && state.settings.guests_per_address.is_none() {
        return Ok(());
    }
    let fleet = state.fleet.lock();
    let mut guests = state.guests.lock();
    let now = Instant::now();
    guests.expire(|other| fleet.node_of(other).is_some(), now);
    let others = guests.others(guest, from);
    let default_limit = || {
        if others < MIN_GUESTS_PER_ADDRESS {
            return MIN_GUESTS_PER_ADDRESS;
        }
        let capacity: usize = fleet.capacities().iter().map(|node| node.sessions + node.room).sum();
        (capacity / 2).clamp(MIN_GUESTS_PER_ADDRESS, MAX_GUESTS_PER_ADDRESS)
    };
    // The limit shrinks with the farm, which must not shut out one who only reloads.
    if !guests.contains(guest)
        && others >= state.settings.guests_per_address.unwrap_or_else(default_limit)
    {
        let detail = "Too many guests are playing from your address. Sign in to an account, or wait for one to leave.";
        return Err(Problem::new(StatusCode::TOO_MANY_REQUESTS, "too_many_guests", detail));
    }
    guests.insert(guest, from, now);
    Ok(())
}

/// Finds a player's world, and places or queues them unless they are so already.
async fn place_or_queue(
    state: &AppState,
    character: CharacterId,
    zone: Option<ZoneId>,
    settings: ViewSettings,
) -> Result<(EngineId, JoinStatus)> {
    let saved = state.store.saved_location(character).await?;
    let home = saved.as_ref().filter(|_| zone.is_none()).map(|(zone, _)| zone.as_str());
    let world = world_for(state, home)?;
    if let Some(status) = state.admission.status(character).await? {
        return Ok((world, status));
    }
    let survey = Survey { character, zone, saved };
    let surroundings = state.bus.call(Route::Engine(world), survey).await?;
    let since_unix_seconds = unix_seconds();
    let request = JoinRequest { character, settings, surroundings, since_unix_seconds };
    Ok((world, state.admission.join(request).await?.ok_or_else(Problem::full)?))
}

pub(super) async fn create_guest(
    state: &AppState,
    class: Option<String>,
    tester: bool,
) -> Created<api::Guest> {
    let token = Secret::generate().expose().to_owned();
    let new = random_character(&state.packs.current(), class, Some(token.clone()), tester)?;
    let character = state.store.create_characters(vec![new]).await?.remove(0);
    created(api::Guest { token, character: describe_character(&state.packs.current(), &character) })
}

/// The realm's name and classes.
#[utoipa::path(get, path = "/realm", responses((status = 200, body = api::RealmInfo)))]
pub(super) async fn realm(state: State) -> Json<api::RealmInfo> {
    let pack = state.packs.current();
    let classes = pack.classes.ids().iter().zip(pack.classes.items());
    let cards = classes.map(|(id, class)| api::ClassCard {
        id: id.clone(),
        name: class.name.clone(),
        description: class.description.clone(),
    });
    Json(api::RealmInfo {
        id: state.realm().to_string(),
        name: pack.rules.name.clone(),
        guest_expiry_seconds: state.settings.guest_expiry.as_secs(),
        classes: cards.collect(),
    })
}

/// Makes a guest with one character.
#[utoipa::path(post, path = "/guests", request_body = api::NewGuest,
    responses((status = 201, body = api::Guest), (status = 429, body = api::Problem)))]
pub(super) async fn new_guest(
    state: State,
    from: AddressPrefix,
    JsonBody(new): JsonBody<api::NewGuest>,
) -> Created<api::Guest> {
    throttle(&state.new_guest_limit, from, "Too many guests have come from your address.")?;
    create_guest(&state, new.class, false).await
}

/// Reserves a place on a render node, and gives a ticket that works once.
///
/// When nothing fits, the problem has the code `full` and the player's `position` in the queue.
#[utoipa::path(post, path = "/sessions", request_body = api::NewSession, security(("player" = [])),
    responses((status = 201, body = api::Reservation), (status = 403, description = "`banned`", body = api::Problem),
        (status = 404, description = "`no_such_character`", body = api::Problem),
        (status = 429, description = "`too_many_guests` or `too_many_requests`", body = api::Problem), (status = 503, body = api::Problem)))]
pub(super) async fn new_session(
    state: State,
    from: AddressPrefix,
    headers: HeaderMap,
    JsonBody(new): JsonBody<api::NewSession>,
) -> Created<api::Reservation> {
    let account = auth::player(&state.store, &headers).await?;
    let character = auth::character(&account, new.character.as_deref())?;
    if new.zone.is_some() && !character.tester {
        return Err(Problem::forbidden("Only a load test's characters may choose their zone."));
    }
    limit_joins(&state, character.id)?;
    if account.username.is_none() && !account.tester {
        limit_guests(&state, character.id, from)?;
    }
    let zone = new.zone.map(ZoneId);
    let (world, status) = place_or_queue(&state, character.id, zone, new.settings).await?;
    let node = match status {
        JoinStatus::Placed(node) => node,
        JoinStatus::Queued(position) => return Err(Problem::queued(position)),
    };
    state.metrics.placements.inc();
    let login = Some(LoginId::of(auth::bearer(&headers)));
    let ticket = Ticket { character: character.id, node, zone, kind: TicketKind::Join, login };
    created(api::Reservation { ticket: state.sign(ticket, world), node: node.to_string() })
}

#[derive(Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct QueueFilter {
    /// A character's id. The account's first character when absent.
    character: Option<String>,
}

/// Leaves the queue.
#[utoipa::path(delete, path = "/queue", params(QueueFilter), security(("player" = [])), responses((status = 204)))]
pub(super) async fn leave_queue(
    state: State,
    headers: HeaderMap,
    QueryParams(filter): QueryParams<QueueFilter>,
) -> Result<StatusCode> {
    let account = auth::account(&state.store, &headers).await?;
    let character = auth::character(&account, filter.character.as_deref())?;
    state.admission.withdraw(character.id).await?;
    if state.fleet.lock().node_of(character.id).is_none() {
        state.guests.lock().remove(character.id);
    }
    Ok(StatusCode::NO_CONTENT)
}

/// Relays a WebRTC offer to the ticket's node, and returns its answer.
#[utoipa::path(post, path = "/connections", request_body = api::NewConnection,
    responses((status = 201, body = api::ConnectionAnswer), (status = 401, body = api::Problem), (status = 403, body = api::Problem), (status = 503, body = api::Problem)))]
pub(super) async fn new_connection(
    state: State,
    JsonBody(new): JsonBody<api::NewConnection>,
) -> Created<api::ConnectionAnswer> {
    let claims = new.ticket.open(state.realm(), SystemTime::now()).map_err(WorldError::from)?;
    let Ticket { node, character, zone, login, kind } = claims.body;
    limit_joins(&state, character)?;
    let signed_out = || Problem::unauthorized("This ticket's token has ended. Sign in again.");
    if let Some(login) = login
        && !state.store.begin_stream(character, login).await?
    {
        return Err(signed_out());
    }
    // A ticket outlives its reservation, as when the stream that a reload replaces ends first. The
    // capacity may since have gone to someone in the queue.
    if !state.admission.may_connect(node, character).await? {
        if !matches!(kind, TicketKind::Join) {
            return Err(Problem::full());
        }
        let (_, status) = place_or_queue(&state, character, zone, new.settings).await?;
        if matches!(status, JoinStatus::Queued(_)) {
            state.admission.withdraw(character).await?;
        }
        if status != JoinStatus::Placed(node) {
            return Err(Problem::full());
        }
    }
    let call = OpenView {
        ticket: new.ticket,
        world: claims.world,
        offer: new.offer,
        settings: new.settings,
        limit: state.fleet.lock().limit(node, character),
    };
    let opened = async { Ok::<_, Problem>(state.bus.call(Route::Engine(node), call).await??) };
    let opened = opened.await;
    if opened.is_err() {
        _ = state.admission.withdraw(character).await;
    }
    let opened = opened?;
    if let Some(login) = login
        && !state.store.confirm_stream(character, login).await?
    {
        end_revoked_streams(&state).await;
        return Err(signed_out());
    }
    let session = opened.session.to_string();
    let ice_servers = ice_servers(&state, &session);
    created(api::ConnectionAnswer { answer: opened.answer, ice_servers, session })
}

/// Relays a WebRTC offer to the node of the player who has shared `key`, and returns its answer.
#[utoipa::path(post, path = "/watchers", request_body = api::NewWatcher,
    responses((status = 201, body = api::Watcher), (status = 404, description = "`no_such_link`", body = api::Problem),
        (status = 503, description = "`full`", body = api::Problem)))]
pub(super) async fn new_watcher(
    state: State,
    from: AddressPrefix,
    JsonBody(new): JsonBody<api::NewWatcher>,
) -> Created<api::Watcher> {
    throttle(&state.watch_limit, from, "Your address has tried to watch too often.")?;
    let key = protocol::sha256(new.key.as_bytes());
    let node = state.fleet.lock().node_sharing(key).ok_or(ViewError::NotShared)?;
    let answer = state.bus.call(Route::Engine(node), Watch { key, offer: new.offer }).await??;
    created(api::Watcher { answer, ice_servers: ice_servers(&state, "watcher") })
}
