//! What a moderator does once: to a character, to an account or to everyone.

use axum::Json;
use protocol::{
    api,
    calls::world::{AdminOrder, ModeratorAction},
    limits::{CHAT_CHARACTERS, GOLD, HELD_ITEMS},
    play::{Goods, Lot, sanitize_line},
};

use super::{Lookup, account_named, character_named};
use crate::{
    accounts::RecoveryCode,
    http::{
        Done, JsonBody, JsonResult, Problem, Result, State,
        admin_log::logged,
        done, quoted,
        worlds::{administer, all_worlds, evict, start_world, world_of},
    },
    state::AppState,
};

/// Experience in one grant. Thousands of these still add up to a number that JSON holds exactly.
const GRANTED_EXPERIENCE: u64 = 1_000_000_000_000;

/// Ids that a refusal lists in full.
const LISTED_IDS: usize = 12;

async fn send_order(state: &AppState, order: AdminOrder) -> Result<()> {
    let worlds = match &order {
        AdminOrder::Act(character, _) => vec![world_of(state, *character).await?],
        _ => start_world(state).map(|_| all_worlds(&state.bus))?,
    };
    for world in worlds {
        let in_doubt = "It may still take effect, so look before repeating it.";
        let outcome = administer(state, world, order.clone()).await;
        outcome.map_err(|error| if error.is_refusal() { error } else { error.and(in_doubt) })?;
    }
    Ok(())
}

fn ensure_known(kind: &str, id: &str, known: &[String]) -> Result<()> {
    if known.iter().any(|other| other == id) {
        return Ok(());
    }
    let hint = match content::closest_match(id, known.iter().map(String::as_str)) {
        Some(likely) => format!("; did you mean \"{likely}\"?"),
        None if (1..=LISTED_IDS).contains(&known.len()) => {
            format!(". It has: {}.", known.join(", "))
        }
        None => ".".to_owned(),
    };
    Err(Problem::bad_request(format!("The content pack has no {kind} {}{hint}", quoted(id))))
}

/// Takes a character out of the world. Its player may come straight back.
#[utoipa::path(post, path = "/admin/kick", request_body = api::Kick, security(("admin" = [])),
    responses((status = 200, body = api::Done), (status = 404, body = api::Problem)))]
pub(crate) async fn kick(state: State, JsonBody(order): JsonBody<api::Kick>) -> Done {
    let Lookup { name, found } = character_named(&state.store, &order.character).await?;
    let work = async {
        evict(&state, &[found?.id], ModeratorAction::Kick).await?;
        done(format!("{name} is out of the world."))
    };
    logged(&state.store, "kick", &name, &order.reason, work).await
}

/// Shows a message to every player.
#[utoipa::path(post, path = "/admin/announce", request_body = api::Announcement, security(("admin" = [])),
    responses((status = 200, body = api::Done), (status = 400, body = api::Problem)))]
pub(crate) async fn announce(state: State, JsonBody(order): JsonBody<api::Announcement>) -> Done {
    let text = sanitize_line(&order.text, usize::MAX);
    let work = async {
        let length = text.chars().count();
        if !(1..=CHAT_CHARACTERS).contains(&length) {
            return Err(Problem::bad_request(format!(
                "An announcement has from 1 to {CHAT_CHARACTERS} characters, and this has {length}."
            )));
        }
        send_order(&state, AdminOrder::Announce(text.clone())).await?;
        done(format!("Announced: {text}"))
    };
    logged(&state.store, "announce", "", &text, work).await
}

/// Moves a character, whether or not it is playing.
#[utoipa::path(post, path = "/admin/teleport", request_body = api::Teleport, security(("admin" = [])),
    responses((status = 200, body = api::Done), (status = 400, body = api::Problem), (status = 404, body = api::Problem),
        (status = 409, description = "`declined`", body = api::Problem)))]
pub(crate) async fn teleport(state: State, JsonBody(order): JsonBody<api::Teleport>) -> Done {
    let Lookup { name, found } = character_named(&state.store, &order.character).await?;
    let zone = order.zone;
    let position = order.position;
    let at = position
        .map(|at| format!(" at {}", at.to_string().trim_matches(['[', ']'])))
        .unwrap_or_default();
    let work = async {
        let character = found?;
        ensure_known("zone", &zone, state.packs.current().zones.ids())?;
        if position.is_some_and(|position| !position.is_finite()) {
            return Err(Problem::bad_request(
                "A position is two or three finite numbers, in metres.",
            ));
        }
        let act = ModeratorAction::Teleport { zone: zone.clone(), position };
        send_order(&state, AdminOrder::Act(character.id, act)).await?;
        done(format!("Sent {name} to {zone}."))
    };
    logged(&state.store, "teleport", &name, &format!("to {zone}{at}"), work).await
}

/// Gives a character items, gold or experience, whether or not it is playing.
#[utoipa::path(post, path = "/admin/grant", request_body = api::Grant, security(("admin" = [])),
    responses((status = 200, body = api::Done), (status = 400, body = api::Problem), (status = 404, body = api::Problem),
        (status = 409, description = "`declined`", body = api::Problem)))]
pub(crate) async fn grant(state: State, JsonBody(order): JsonBody<api::Grant>) -> Done {
    let Lookup { name, found } = character_named(&state.store, &order.character).await?;
    let granted = describe_grant(&order);
    let work = async {
        let character = found?;
        check_grant(&order, state.packs.current().items.ids())?;
        let lots = order.items.iter().map(|lot| Lot { item: lot.item.clone(), count: lot.count });
        let goods = Goods { gold: order.gold, items: lots.collect() };
        let act = ModeratorAction::Grant { goods, experience: order.experience };
        send_order(&state, AdminOrder::Act(character.id, act)).await?;
        done(format!("Granted {name} {granted}."))
    };
    logged(&state.store, "grant", &name, &granted, work).await
}

fn describe_grant(order: &api::Grant) -> String {
    let amounts = [(order.gold, "gold"), (order.experience, "experience")];
    let amounts = amounts.into_iter().filter(|(amount, _)| *amount > 0);
    let items = order.items.iter().map(|lot| (u64::from(lot.count), lot.item.as_str()));
    let granted = amounts.chain(items).map(|(amount, what)| format!("{amount} {what}"));
    granted.collect::<Vec<_>>().join(", ")
}

fn check_grant(order: &api::Grant, known_items: &[String]) -> Result<()> {
    order.items.iter().try_for_each(|lot| ensure_known("item", &lot.item, known_items))?;
    let items: u64 = order.items.iter().map(|lot| u64::from(lot.count)).sum();
    let fault = if order.items.iter().any(|lot| lot.count == 0) {
        "An item's count must be at least 1.".to_owned()
    } else if items == 0 && order.gold == 0 && order.experience == 0 {
        "There is nothing to grant. Name items, gold or experience.".to_owned()
    } else if items > HELD_ITEMS as u64 {
        format!("A character can hold {HELD_ITEMS} items at most.")
    } else if order.gold > GOLD {
        format!("A purse holds {GOLD} gold at most.")
    } else if order.experience > GRANTED_EXPERIENCE {
        format!("A grant holds {GRANTED_EXPERIENCE} experience at most.")
    } else {
        return Ok(());
    };
    Err(Problem::bad_request(fault))
}

/// Replaces an account's recovery code. Its password works until the new code is used.
#[utoipa::path(post, path = "/admin/recover", request_body = api::OneAccount, security(("admin" = [])),
    responses((status = 200, body = api::RecoveryCode), (status = 400, body = api::Problem), (status = 404, body = api::Problem)))]
pub(crate) async fn new_recovery_code(
    state: State,
    JsonBody(order): JsonBody<api::OneAccount>,
) -> JsonResult<api::RecoveryCode> {
    let Lookup { name, found } = account_named(&state.store, &order.account).await?;
    let work = async {
        let account = found?;
        let code = RecoveryCode::generate();
        let guest = || Problem::bad_request(format!("{name} is a guest, who has no password."));
        let username = account.username.ok_or_else(guest)?;
        state.store.set_recovery(account.id, &code.digest()).await?;
        Ok(Json(api::RecoveryCode { username, recovery_code: code.formatted() }))
    };
    logged(&state.store, "recover", &name, "", work).await
}
