//! The shapes of successful responses.

use axum::{Json, http::StatusCode};
use protocol::{api, play::sanitize_line};

use super::Problem;

/// Characters of a name that is repeated to whoever typed it.
const QUOTED_CHARACTERS: usize = 64;

pub(super) type JsonResult<T> = Result<Json<T>, Problem>;
pub(super) type Created<T> = Result<(StatusCode, Json<T>), Problem>;
pub(super) type Done = JsonResult<api::Done>;

pub(super) fn created<T>(body: T) -> Created<T> {
    Ok((StatusCode::CREATED, Json(body)))
}

pub(super) fn done(done: String) -> Done {
    Ok(Json(api::Done { done }))
}

pub(super) fn quoted(typed: &str) -> String {
    format!("\"{}\"", sanitize_line(typed, QUOTED_CHARACTERS))
}
