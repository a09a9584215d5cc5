//! Who is asking.

use axum::{
    extract::Request,
    http::{HeaderMap, StatusCode, header::AUTHORIZATION},
    middleware::Next,
    response::Response,
};
use protocol::CharacterId;
use store::{Account, Owned};

use super::{Problem, State, masters::sanctions::terms};
use crate::Shared;

pub(super) fn bearer(headers: &HeaderMap) -> &str {
    let credentials =
        headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    credentials
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
        .map_or("", |(_, token)| token.trim())
}

pub(super) async fn require_admin(
    shared: State,
    request: Request,
    next: Next,
) -> Result<Response, Problem> {
    if !shared.admin_token.matches(bearer(request.headers())) {
        return Err(Problem::unauthorized(
            "The admin token is missing or wrong. It is the server's REALMCAST_ADMIN_TOKEN.",
        ));
    }
    Ok(next.run(request).await)
}

pub(super) async fn require_tester(
    shared: State,
    request: Request,
    next: Next,
) -> Result<Response, Problem> {
    if !shared.tester_token.matches(bearer(request.headers())) {
        return Err(Problem::unauthorized(
            "The cluster secret is missing or wrong. It is the server's REALMCAST_SECRET.",
        ));
    }
    Ok(next.run(request).await)
}

/// The account whose token this is, a guest's too.
pub(super) async fn account(shared: &Shared, headers: &HeaderMap) -> Result<Account, Problem> {
    let account = shared.store.account_of(bearer(headers)).await?;
    account.ok_or_else(|| Problem::unauthorized("This token belongs to no account. Sign in again."))
}

/// As [`account`], for what a ban forbids.
pub(super) async fn player(shared: &Shared, headers: &HeaderMap) -> Result<Account, Problem> {
    let account = account(shared, headers).await?;
    ensure_not_banned(&account)?;
    Ok(account)
}

pub(super) fn ensure_not_banned(account: &Account) -> Result<(), Problem> {
    let Some(ban) = &account.ban else { return Ok(()) };
    let detail = format!("This account is banned {}", terms(ban));
    Err(Problem::new(StatusCode::FORBIDDEN, "banned", detail))
}

/// The character with this id, or without one the account's first.
pub(super) fn character<'a>(account: &'a Account, id: Option<&str>) -> Result<&'a Owned, Problem> {
    let Some(id) = id else {
        let none = || Problem::no_such_character("This account has no character yet. Make one.");
        return account.characters.first().ok_or_else(none);
    };
    let id = id.parse::<CharacterId>().ok();
    let found = account.characters.iter().find(|character| Some(character.id) == id);
    found.ok_or_else(|| Problem::no_such_character("This account has no such character."))
}
