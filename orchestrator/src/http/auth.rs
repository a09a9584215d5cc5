//! Authentication by bearer token.

use axum::{
    extract::Request,
    http::{HeaderMap, StatusCode, header::AUTHORIZATION},
    middleware::Next,
    response::{IntoResponse, Response},
};
use protocol::{CharacterId, Secret};
use store::{Account, OwnedCharacter, Store};

use super::{Problem, State, moderation::sanctions::terms};

pub(super) fn bearer(headers: &HeaderMap) -> &str {
    let credentials =
        headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    credentials
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
        .map_or("", |(_, token)| token.trim())
}

pub(super) async fn require_admin(state: State, request: Request, next: Next) -> Response {
    let detail = "The admin token is missing or wrong. It is the server's REALMCAST_ADMIN_TOKEN.";
    require(&state.settings.admin_token, detail, request, next).await
}

pub(super) async fn require_tester(state: State, request: Request, next: Next) -> Response {
    let detail = "The cluster secret is missing or wrong. It is the server's REALMCAST_SECRET.";
    require(&state.tester_token, detail, request, next).await
}

async fn require(token: &Secret, detail: &str, request: Request, next: Next) -> Response {
    if !token.matches(bearer(request.headers())) {
        return Problem::unauthorized(detail).into_response();
    }
    next.run(request).await
}

/// The account whose token this is, a guest's too.
pub(super) async fn account(store: &Store, headers: &HeaderMap) -> Result<Account, Problem> {
    let account = store.account_of(bearer(headers)).await?;
    account.ok_or_else(|| Problem::unauthorized("This token belongs to no account. Sign in again."))
}

/// As [`account`], for what a ban forbids.
pub(super) async fn player(store: &Store, headers: &HeaderMap) -> Result<Account, Problem> {
    let account = account(store, headers).await?;
    ensure_not_banned(&account)?;
    Ok(account)
}

pub(super) fn ensure_not_banned(account: &Account) -> Result<(), Problem> {
    let Some(ban) = &account.ban else { return Ok(()) };
    let detail = format!("This account is banned {}", terms(ban));
    Err(Problem::new(StatusCode::FORBIDDEN, "banned", detail))
}

/// The character with this id, or without one the account's first.
pub(super) fn character<'a>(
    account: &'a Account,
    id: Option<&str>,
) -> Result<&'a OwnedCharacter, Problem> {
    let Some(id) = id else {
        let none = || Problem::no_such_character("This account has no character yet. Make one.");
        return account.characters.first().ok_or_else(none);
    };
    let id = id.parse::<CharacterId>().ok();
    let found = account.characters.iter().find(|character| Some(character.id) == id);
    found.ok_or_else(|| Problem::no_such_character("This account has no such character."))
}
