//! Refusing what another site's page asks of the API.

use axum::{
    extract::Request,
    http::{HeaderMap, StatusCode},
    middleware::Next,
    response::Response,
};

use super::Problem;

/// A browser names the page's origin on each request that can change anything, and on a WebSocket.
/// Programs name none.
fn is_own(headers: &HeaderMap) -> bool {
    let header = |name: &str| headers.get(name).map(|value| value.to_str().unwrap_or_default());
    let Some(origin) = header("origin") else { return true };
    let theirs = origin.split_once("://").map_or("", |(_, host)| host);
    let mut ours = ["host", "x-forwarded-host"].into_iter().filter_map(header);
    ours.any(|ours| ours.eq_ignore_ascii_case(theirs))
        || header("sec-fetch-site") == Some("same-origin")
}

pub(super) async fn require_own(request: Request, next: Next) -> Result<Response, Problem> {
    if is_own(request.headers()) {
        return Ok(next.run(request).await);
    }
    let detail =
        "This request came from another site's page. A proxy must pass the Host header on.";
    Err(Problem::new(StatusCode::FORBIDDEN, "cross_origin", detail))
}
