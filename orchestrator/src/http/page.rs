//! The player's page and the console, which are built into the program.

use axum::{
    http::{
        StatusCode, Uri,
        header::{
            CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, REFERRER_POLICY,
            X_CONTENT_TYPE_OPTIONS,
        },
    },
    response::IntoResponse,
};
use include_dir::{Dir, include_dir};

use super::Problem;

static WEB: Dir = include_dir!("$CARGO_MANIFEST_DIR/../web");

const POLICY: &str = "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; \
     form-action 'self'; frame-ancestors 'none'";

pub(super) async fn file(uri: Uri) -> Result<impl IntoResponse, Problem> {
    let name = match uri.path().trim_start_matches('/') {
        "" => "index.html",
        "admin" | "admin/" => "admin/index.html",
        "watch" | "watch/" => "watch/index.html",
        name => name,
    };
    let file = WEB.get_file(name).ok_or_else(|| {
        Problem::new(StatusCode::NOT_FOUND, "not_found", "There is no such page.")
    })?;
    let content_type = match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("png") => "image/png",
        Some("webmanifest") => "application/manifest+json",
        Some("svg") => "image/svg+xml",
        _ => "application/octet-stream",
    };
    let headers = [
        (CONTENT_TYPE, content_type),
        (CONTENT_SECURITY_POLICY, POLICY),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (REFERRER_POLICY, "same-origin"),
        (CACHE_CONTROL, "no-cache"),
    ];
    Ok((headers, file.contents()))
}
