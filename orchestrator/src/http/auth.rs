//! Who is asking.

use axum::{
    extract::Request,
    http::{HeaderMap, header::AUTHORIZATION},
    middleware::Next,
    response::Response,
};
use store::Owned;

use super::{Problem, State};
use crate::Shared;

fn bearer(headers: &HeaderMap) -> &str {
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

/// The character of the guest whose token this is.
pub(super) async fn guest(shared: &Shared, headers: &HeaderMap) -> Result<Owned, Problem> {
    shared
        .store
        .character_of(bearer(headers))
        .await?
        .ok_or_else(|| Problem::unauthorized("This token belongs to no guest."))
}
