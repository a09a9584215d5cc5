//! A player's way in: a guest, a place, a connection.

use std::time::{Instant, SystemTime};

use axum::{
    Json,
    http::{HeaderMap, StatusCode},
};
use bus::Route;
use protocol::{
    CharacterId, EngineId, LoginId, Secret, ZoneId, api,
    calls::{
        node::OpenView,
        world::{Entry, Refusal, Survey, Ticket},
    },
    channel::ViewSettings,
    random_bytes,
};
use serde::Deserialize;
use store::NewCharacter;

use super::{
    Problem, State, auth,
    problem::{Body, Options},
};
use crate::{Shared, fleet::Applicant, rate::Household, usher::Standing};

/// Unless an admin says otherwise, one address's guests get half of the farm's places, within these.
const GUESTS_PER_ADDRESS: (usize, usize) = (2, 16);

pub(super) type Created<T> = Result<(StatusCode, Json<T>), Problem>;

pub(super) fn created<T>(body: T) -> Created<T> {
    Ok((StatusCode::CREATED, Json(body)))
}

impl Shared {
    /// A character of `class`, or of the first class, with a name from the pack's lists.
    pub(super) fn draft(
        &self,
        class: Option<String>,
        token: Option<String>,
        tester: bool,
    ) -> Result<NewCharacter, Problem> {
        let class = self.class(class)?;
        let pick = |words: &Vec<String>| {
            words[u32::from_le_bytes(random_bytes()) as usize % words.len()].clone()
        };
        Ok(NewCharacter {
            name: self.pack().rules.guest_names.iter().map(pick).collect(),
            class,
            token,
            tester,
        })
    }

    pub(super) fn ice_servers(&self, user: &str) -> Vec<api::IceServer> {
        self.relays.iter().map(|relays| relays.credentials(user, crate::unix_seconds())).collect()
    }

    fn count_join(&self, character: CharacterId) -> Result<(), Problem> {
        let admitted = self.joins.lock().admit(character, Instant::now());
        admitted
            .map_err(|wait| Problem::too_many("This character has asked to join too often.", wait))
    }

    fn count_guest(&self, guest: CharacterId, from: Household) -> Result<(), Problem> {
        if from.is_local() && self.guests_per_address.is_none() {
            return Ok(());
        }
        let fleet = self.usher.fleet.lock();
        let mut households = self.households.lock();
        let now = Instant::now();
        let others = households.others((guest, from), |other| fleet.place_of(other).is_some(), now);
        let (least, most) = GUESTS_PER_ADDRESS;
        let places =
            || fleet.capacities().iter().map(|node| node.sessions + node.room).sum::<usize>();
        let usual = || if others < least { least } else { (places() / 2).clamp(least, most) };
        // The limit shrinks with the farm, which must not shut out one who only reloads.
        if !households.has(guest) && others >= self.guests_per_address.unwrap_or_else(usual) {
            let detail = "Too many guests are playing from your address. Sign in to an account, or wait for one to leave.";
            return Err(Problem::new(StatusCode::TOO_MANY_REQUESTS, "too_many_guests", detail));
        }
        households.note(guest, from, now);
        Ok(())
    }

    /// Finds a player's world, and places or queues them unless they are so already.
    async fn apply(
        &self,
        character: CharacterId,
        zone: Option<ZoneId>,
        settings: ViewSettings,
    ) -> Result<(EngineId, Standing), Problem> {
        let saved = self.store.place_of(character).await?;
        let home = saved.as_ref().filter(|_| zone.is_none()).map(|(zone, _)| zone.as_str());
        let world = self.world_for(home)?;
        if let Some(standing) = self.usher.standing(character).await? {
            return Ok((world, standing));
        }
        let survey = Survey { character, zone, saved };
        let surroundings = self.bus.call(Route::Engine(world), survey).await?;
        let since_unix_seconds = crate::unix_seconds();
        let applicant = Applicant { character, settings, surroundings, since_unix_seconds };
        Ok((world, self.usher.apply(applicant).await?.ok_or_else(Problem::full)?))
    }

    pub(super) async fn create_guest(
        &self,
        class: Option<String>,
        tester: bool,
    ) -> Created<api::Guest> {
        let token = Secret::generate().expose().to_owned();
        let character = self
            .store
            .create(vec![self.draft(class, Some(token.clone()), tester)?])
            .await?
            .remove(0);
        created(api::Guest { token, character: self.describe_character(&character) })
    }
}

/// The realm's name and classes.
#[utoipa::path(get, path = "/realm", responses((status = 200, body = api::Realm)))]
pub(super) async fn realm(shared: State) -> Json<api::Realm> {
    let pack = shared.pack();
    let classes = pack.classes.ids().iter().zip(pack.classes.items());
    let cards = classes.map(|(id, class)| api::ClassCard {
        id: id.clone(),
        name: class.name.clone(),
        description: class.description.clone(),
    });
    Json(api::Realm {
        id: shared.realm().to_string(),
        name: pack.rules.name.clone(),
        guest_expiry_seconds: shared.guest_expiry.as_secs(),
        classes: cards.collect(),
    })
}

/// Makes a guest with one character.
#[utoipa::path(post, path = "/guests", request_body = api::NewGuest,
    responses((status = 201, body = api::Guest), (status = 429, body = api::Problem)))]
pub(super) async fn new_guest(
    shared: State,
    from: Household,
    Body(new): Body<api::NewGuest>,
) -> Created<api::Guest> {
    let admitted = shared.guests.lock().admit(from, Instant::now());
    admitted
        .map_err(|wait| Problem::too_many("Too many guests have come from your address.", wait))?;
    shared.create_guest(new.class, false).await
}

/// Reserves a place on a render node, and gives a ticket that works once.
///
/// When nothing fits, the problem has the code `full` and the player's `position` in the queue.
#[utoipa::path(post, path = "/sessions", request_body = api::NewSession, security(("player" = [])),
    responses((status = 201, body = api::Place), (status = 403, description = "`banned`", body = api::Problem),
        (status = 404, description = "`no_such_character`", body = api::Problem),
        (status = 429, description = "`too_many_guests` or `too_many_requests`", body = api::Problem), (status = 503, body = api::Problem)))]
pub(super) async fn new_session(
    shared: State,
    from: Household,
    headers: HeaderMap,
    Body(new): Body<api::NewSession>,
) -> Created<api::Place> {
    let account = auth::player(&shared, &headers).await?;
    let character = auth::character(&account, new.character.as_deref())?;
    if new.zone.is_some() && !character.tester {
        return Err(Problem::forbidden("Only a load test's characters may choose their zone."));
    }
    shared.count_join(character.id)?;
    if account.username.is_none() && !account.tester {
        shared.count_guest(character.id, from)?;
    }
    let zone = new.zone.map(ZoneId);
    let (world, standing) = shared.apply(character.id, zone, new.settings).await?;
    let node = match standing {
        Standing::Placed(node) => node,
        Standing::Queued(position) => return Err(Problem::queued(position)),
    };
    shared.metrics.placed.inc();
    let login = Some(LoginId::of(auth::bearer(&headers)));
    let ticket = shared.key.sign(
        Ticket { character: character.id, node, zone, entry: Entry::Join, login },
        world,
        SystemTime::now(),
    );
    created(api::Place { ticket, node: node.to_string() })
}

#[derive(Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Leaver {
    /// A character's id. The account's first character when absent.
    character: Option<String>,
}

/// Leaves the queue.
#[utoipa::path(delete, path = "/queue", params(Leaver), security(("player" = [])), responses((status = 204)))]
pub(super) async fn leave_queue(
    shared: State,
    headers: HeaderMap,
    Options(leaver): Options<Leaver>,
) -> Result<StatusCode, Problem> {
    let account = auth::account(&shared, &headers).await?;
    let character = auth::character(&account, leaver.character.as_deref())?;
    shared.usher.withdraw(character.id).await?;
    if shared.usher.fleet.lock().place_of(character.id).is_none() {
        shared.households.lock().forget(character.id);
    }
    Ok(StatusCode::NO_CONTENT)
}

/// Relays a WebRTC offer to the ticket's node, and returns its answer.
#[utoipa::path(post, path = "/connections", request_body = api::NewConnection,
    responses((status = 201, body = api::Connection), (status = 401, body = api::Problem), (status = 403, body = api::Problem), (status = 503, body = api::Problem)))]
pub(super) async fn new_connection(
    shared: State,
    Body(new): Body<api::NewConnection>,
) -> Created<api::Connection> {
    let claims = new.ticket.open(shared.realm(), SystemTime::now()).map_err(Refusal::from)?;
    let Ticket { node, character, zone, login, entry } = claims.body;
    shared.count_join(character)?;
    let signed_out = || Problem::unauthorized("This ticket's token has ended. Sign in again.");
    if let Some(login) = login
        && !shared.store.begin_stream(character, login).await?
    {
        return Err(signed_out());
    }
    // A ticket outlives its place, as when the stream that a reload replaces ends first. The place
    // may since have gone to someone in the queue.
    if !shared.usher.holds(node, character).await? {
        let standing = match entry {
            Entry::Join => Some(shared.apply(character, zone, new.settings).await?.1),
            _ => None,
        };
        if standing != Some(Standing::Placed(node)) {
            if matches!(standing, Some(Standing::Queued(_))) {
                shared.usher.withdraw(character).await?;
            }
            return Err(Problem::full());
        }
    }
    let call = OpenView {
        ticket: new.ticket,
        world: claims.world,
        offer: new.offer,
        settings: new.settings,
        limit: shared.usher.fleet.lock().limit(node, character),
    };
    let opened = async { Ok::<_, Problem>(shared.bus.call(Route::Engine(node), call).await??) };
    let opened = opened.await;
    if opened.is_err() {
        _ = shared.usher.withdraw(character).await;
    }
    let opened = opened?;
    if let Some(login) = login
        && !shared.store.confirm_stream(character, login).await?
    {
        shared.end_revoked_streams().await;
        return Err(signed_out());
    }
    let session = opened.session.to_string();
    created(api::Connection {
        answer: opened.answer,
        ice_servers: shared.ice_servers(&session),
        session,
    })
}
