//! Authentication by bearer token, and refusing what another site's page asks of the API.

use axum::{
    extract::Request,
    http::{HeaderMap, StatusCode, header::AUTHORIZATION},
    middleware::Next,
    response::{IntoResponse, Response},
};
use protocol::{CharacterId, Secret};
use store::{Account, OwnedCharacter, Store};

use super::{Problem, Result, State, moderation::sanctions::terms};

pub(super) fn bearer(headers: &HeaderMap) -> &str {
    let value = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok());
    let (scheme, token) = value.and_then(|value| value.split_once(' ')).unwrap_or_default();
    if scheme.eq_ignore_ascii_case("bearer") { token.trim() } else { "" }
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
pub(super) async fn account(store: &Store, headers: &HeaderMap) -> Result<Account> {
    let account = store.account_of(bearer(headers)).await?;
    account.ok_or_else(|| Problem::unauthorized("This token belongs to no account. Sign in again."))
}

/// As [`account`], for what a ban forbids.
pub(super) async fn player(store: &Store, headers: &HeaderMap) -> Result<Account> {
    let account = account(store, headers).await?;
    ensure_not_banned(&account)?;
    Ok(account)
}

pub(super) fn ensure_not_banned(account: &Account) -> Result<()> {
    let Some(ban) = &account.ban else { return Ok(()) };
    let detail = format!("This account is banned {}", terms(ban));
    Err(Problem::new(StatusCode::FORBIDDEN, "banned", detail))
}

/// The character with this id, or without one the account's first.
pub(super) fn character<'a>(account: &'a Account, id: Option<&str>) -> Result<&'a OwnedCharacter> {
    let Some(id) = id else {
        let none = || Problem::no_such_character("This account has no character yet. Make one.");
        return account.characters.first().ok_or_else(none);
    };
    let id = id.parse::<CharacterId>().ok();
    let found = account.characters.iter().find(|character| Some(character.id) == id);
    found.ok_or_else(|| Problem::no_such_character("This account has no such character."))
}

/// A browser names the page's origin on each request that can change anything, and on a WebSocket.
/// Programs name none.
fn is_own_origin(headers: &HeaderMap) -> bool {
    let header = |name: &str| headers.get(name).map(|value| value.to_str().unwrap_or_default());
    let Some(origin) = header("origin") else { return true };
    let theirs = origin.split_once("://").map_or("", |(_, host)| host);
    let mut ours = ["host", "x-forwarded-host"].into_iter().filter_map(header);
    ours.any(|ours| ours.eq_ignore_ascii_case(theirs))
        || header("sec-fetch-site") == Some("same-origin")
}

pub(super) async fn require_own_origin(request: Request, next: Next) -> Result<Response> {
    if is_own_origin(request.headers()) {
        return Ok(next.run(request).await);
    }
    let detail =
        "This request came from another site's page. A proxy must pass the Host header on.";
    Err(Problem::new(StatusCode::FORBIDDEN, "cross_origin", detail))
}
