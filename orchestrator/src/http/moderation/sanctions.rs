//! Bans and mutes, which hold for a whole account.

use std::time::{Duration, UNIX_EPOCH};

use protocol::{api, calls::world::ModeratorAction, limits::CHAT_CHARACTERS, play::sanitize_line};
use store::{Account, Sanction};

use super::{Lookup, account_named};
use crate::{
    clock::unix_seconds,
    http::{
        Done, JsonBody, Problem, Result, State,
        admin_log::logged,
        done,
        worlds::{act_on_online, evict, ids_of},
    },
    state::AppState,
};

/// A century. Anything longer is for ever.
const MAX_SECONDS: u64 = 36_525 * 86_400;

/// The end of the year 9999, which is the last time that can be written.
const LAST_UNIX_SECOND: u64 = 253_402_300_799;

/// Until when and why, as the end of a sentence.
pub(crate) fn terms(sanction: &Sanction) -> String {
    let end = sanction.until.map_or("for good".to_owned(), |until| {
        let time = UNIX_EPOCH + Duration::from_secs(until.min(LAST_UNIX_SECOND));
        let time = humantime::format_rfc3339_seconds(time).to_string();
        format!("until {}", time.replace('T', " ").replace('Z', " UTC"))
    });
    match sanitize_line(&sanction.reason, CHAT_CHARACTERS) {
        reason if reason.is_empty() => format!("{end}."),
        reason => format!("{end}. Reason: {reason}"),
    }
}

#[derive(Clone, Copy, strum::Display)]
#[strum(serialize_all = "lowercase")]
enum SanctionKind {
    Ban,
    Mute,
}

async fn impose(state: &AppState, kind: SanctionKind, order: api::NewSanction) -> Done {
    let Lookup { name, found } = account_named(&state.store, &order.account).await?;
    let sanction = Sanction {
        until: order.seconds.map(|seconds| unix_seconds().saturating_add(seconds)),
        reason: sanitize_line(&order.reason, CHAT_CHARACTERS),
    };
    let past = if matches!(kind, SanctionKind::Ban) { "Banned" } else { "Muted" };
    let terms = terms(&sanction);
    let work = async {
        if order.seconds.is_some_and(|seconds| !(1..=MAX_SECONDS).contains(&seconds)) {
            let detail = "It must last from a second to a century, or else have no end.";
            return Err(Problem::bad_request(detail));
        }
        set_sanction(state, kind, &found?, Some(&sanction)).await?;
        done(format!("{past} {name} {terms}"))
    };
    logged(&state.store, &kind.to_string(), &name, &terms, work).await
}

async fn lift(state: &AppState, kind: SanctionKind, order: api::OneAccount) -> Done {
    let Lookup { name, found } = account_named(&state.store, &order.account).await?;
    let work = async {
        let account = found?;
        set_sanction(state, kind, &account, None).await?;
        done(match (kind, &account.ban, &account.mute) {
            (SanctionKind::Ban, None, _) | (SanctionKind::Mute, _, None) => {
                format!("There was no {kind} on {name}.")
            }
            _ => format!("Lifted the {kind} on {name}."),
        })
    };
    logged(&state.store, &format!("un{kind}"), &name, "", work).await
}

/// Stores it before the world is told, so that a player who returns at once is subject to it.
async fn set_sanction(
    state: &AppState,
    kind: SanctionKind,
    account: &Account,
    sanction: Option<&Sanction>,
) -> Result<()> {
    let applied = match kind {
        SanctionKind::Ban => {
            state.store.set_ban(account.id, sanction).await?;
            // Read again, in case a character was made in the meantime.
            let current = state.store.account(account.id).await.ok().flatten();
            let characters = ids_of(&current.as_ref().unwrap_or(account).characters);
            match sanction {
                Some(_) => evict(state, &characters, ModeratorAction::Kick).await,
                None => Ok(()),
            }
        }
        SanctionKind::Mute => {
            state.store.set_mute(account.id, sanction).await?;
            act_on_online(state, &ids_of(&account.characters), ModeratorAction::Recheck).await
        }
    };
    applied.map_err(|problem| {
        let stored = "It is stored, but may not hold until the player next enters. Repeat it.";
        Problem::unavailable(problem.detail).and(stored)
    })
}

/// Bans an account, and kicks all of its characters.
#[utoipa::path(post, path = "/admin/ban", request_body = api::NewSanction, security(("admin" = [])),
    responses((status = 200, body = api::Done), (status = 404, body = api::Problem)))]
pub(crate) async fn ban(state: State, JsonBody(order): JsonBody<api::NewSanction>) -> Done {
    impose(&state, SanctionKind::Ban, order).await
}

/// Lifts a ban.
#[utoipa::path(post, path = "/admin/unban", request_body = api::OneAccount, security(("admin" = [])),
    responses((status = 200, body = api::Done), (status = 404, body = api::Problem)))]
pub(crate) async fn unban(state: State, JsonBody(order): JsonBody<api::OneAccount>) -> Done {
    lift(&state, SanctionKind::Ban, order).await
}

/// Keeps all of an account's characters from chatting.
#[utoipa::path(post, path = "/admin/mute", request_body = api::NewSanction, security(("admin" = [])),
    responses((status = 200, body = api::Done), (status = 404, body = api::Problem)))]
pub(crate) async fn mute(state: State, JsonBody(order): JsonBody<api::NewSanction>) -> Done {
    impose(&state, SanctionKind::Mute, order).await
}

/// Lifts a mute.
#[utoipa::path(post, path = "/admin/unmute", request_body = api::OneAccount, security(("admin" = [])),
    responses((status = 200, body = api::Done), (status = 404, body = api::Problem)))]
pub(crate) async fn unmute(state: State, JsonBody(order): JsonBody<api::OneAccount>) -> Done {
    lift(&state, SanctionKind::Mute, order).await
}
