//! The shapes of responses. Errors are `application/problem+json`.

use std::time::Duration;

use axum::{
    Json,
    http::{
        StatusCode,
        header::{CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE},
    },
    response::{IntoResponse, Response},
};
use bus::CallError;
use protocol::{
    api,
    calls::{node::ViewError, world::WorldError},
    play::{BadName, sanitize_line},
};
use store::StoreError;
use tokio::task::JoinError;

use crate::accounts::WeakPassword;

const NO_SUCH_CHARACTER: &str = "no_such_character";

/// Characters of a name that is repeated to whoever typed it.
const QUOTED_CHARACTERS: usize = 64;

pub(super) type Result<T, E = Problem> = std::result::Result<T, E>;
pub(super) type JsonResult<T> = Result<Json<T>>;
pub(super) type Created<T> = Result<(StatusCode, Json<T>)>;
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

pub(crate) struct Problem {
    status: StatusCode,
    code: &'static str,
    pub(super) detail: String,
    position: Option<usize>,
    retry_seconds: Option<u64>,
}

impl Problem {
    pub(super) fn new(status: StatusCode, code: &'static str, detail: impl ToString) -> Self {
        Self { status, code, detail: detail.to_string(), position: None, retry_seconds: None }
    }

    pub(super) fn bad_request(detail: impl ToString) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "bad_request", detail)
    }

    pub(super) fn unauthorized(detail: &str) -> Self {
        Self::new(StatusCode::UNAUTHORIZED, "unauthorized", detail)
    }

    pub(super) fn forbidden(detail: &str) -> Self {
        Self::new(StatusCode::FORBIDDEN, "forbidden", detail)
    }

    /// Never 401, which tells a page to forget its token.
    pub(super) fn wrong_password(detail: &str) -> Self {
        Self::new(StatusCode::FORBIDDEN, "wrong_password", detail)
    }

    pub(super) fn not_found(code: &'static str, detail: impl ToString) -> Self {
        Self::new(StatusCode::NOT_FOUND, code, detail)
    }

    pub(super) fn conflict(code: &'static str, detail: impl ToString) -> Self {
        Self::new(StatusCode::CONFLICT, code, detail)
    }

    pub(super) fn no_such_character(detail: impl ToString) -> Self {
        Self::not_found(NO_SUCH_CHARACTER, detail)
    }

    pub(super) fn too_many(cause: &str, wait: Duration) -> Self {
        let seconds = wait.as_secs() + 1;
        let wait = humantime::format_duration(Duration::from_secs(seconds));
        let detail = format!("{cause} Try again in {wait}.");
        let problem = Self::new(StatusCode::TOO_MANY_REQUESTS, "too_many_requests", detail);
        Self { retry_seconds: Some(seconds), ..problem }
    }

    pub(super) fn unavailable(detail: impl ToString) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "unavailable", detail)
    }

    pub(super) fn queued(position: usize) -> Self {
        let detail = format!(
            "Every place is taken. You are number {position} in the queue; ask again each second to stay in it."
        );
        Self { detail, position: Some(position), ..Self::full() }
    }

    pub(super) fn full() -> Self {
        let detail = "Every place is taken. Try again in a moment.";
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "full", detail)
    }

    /// Adds a sentence to the detail.
    pub(super) fn and(self, more: &str) -> Self {
        Self { detail: format!("{} {more}", self.detail), ..self }
    }

    /// Whether the request was turned down, rather than failing at some unknown point.
    pub(super) fn is_refusal(&self) -> bool {
        self.status.is_client_error()
    }

    pub(super) fn is_missing_character(&self) -> bool {
        self.code == NO_SUCH_CHARACTER
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let title = self.status.canonical_reason().unwrap_or_default().to_owned();
        let body = Json(api::Problem {
            title,
            status: self.status.as_u16(),
            detail: self.detail,
            code: self.code.to_owned(),
            position: self.position,
        });
        let challenge =
            (self.status == StatusCode::UNAUTHORIZED).then_some([(WWW_AUTHENTICATE, "Bearer")]);
        let retry = self.retry_seconds.map(|seconds| [(RETRY_AFTER, seconds.to_string())]);
        (self.status, challenge, retry, [(CONTENT_TYPE, "application/problem+json")], body)
            .into_response()
    }
}

impl From<StoreError> for Problem {
    fn from(error: StoreError) -> Self {
        match error {
            StoreError::NameTaken => Self::conflict(
                "name_taken",
                "That name is taken, or looks too much like one that is. Choose another.",
            ),
            StoreError::Deleted => Self::conflict("gone", "The account has just been deleted."),
            error => {
                tracing::error!(%error, "the database failed");
                Self::unavailable(match error {
                    StoreError::Corrupt(_) => {
                        "The realm's database is damaged. Its log has the details."
                    }
                    _ => "The database is not available.",
                })
            }
        }
    }
}

impl From<BadName> for Problem {
    fn from(error: BadName) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "bad_name", error)
    }
}

impl From<WeakPassword> for Problem {
    fn from(error: WeakPassword) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "weak_password", error)
    }
}

impl From<JoinError> for Problem {
    fn from(error: JoinError) -> Self {
        tracing::error!(%error, "a request's task ended early");
        Self::unavailable("The request was cut short.")
    }
}

impl From<CallError> for Problem {
    fn from(error: CallError) -> Self {
        tracing::warn!(%error, "a call over the bus failed");
        Self::unavailable("Part of the realm is not answering.")
    }
}

impl From<WorldError> for Problem {
    fn from(refusal: WorldError) -> Self {
        match refusal {
            WorldError::Signature(_) => Self::new(StatusCode::FORBIDDEN, "bad_ticket", refusal),
            WorldError::NoSuchCharacter => {
                Self::no_such_character("This character no longer exists.")
            }
            WorldError::Banned => {
                Self::new(StatusCode::FORBIDDEN, "banned", "This account is banned.")
            }
            WorldError::Declined(notice) => {
                let detail = format!("The world declined, with the notice \"{notice}\".");
                Self::conflict("declined", detail)
            }
            WorldError::NoSuchClass(_) | WorldError::NoSuchZone(_) => Self::bad_request(refusal),
            WorldError::Full => Self::full(),
            WorldError::NoSuchLink | WorldError::OtherPack | WorldError::Unavailable(_) => {
                Self::unavailable(refusal)
            }
        }
    }
}

impl From<ViewError> for Problem {
    fn from(refusal: ViewError) -> Self {
        match refusal {
            ViewError::Full => Self::full(),
            ViewError::BadOffer(_) => Self::new(StatusCode::BAD_REQUEST, "bad_offer", refusal),
            ViewError::NotShared => Self::not_found("no_such_link", refusal),
            ViewError::World(refusal) => refusal.into(),
            ViewError::Failed(_) => Self::unavailable(refusal),
        }
    }
}

impl From<store::CoordinatorError> for Problem {
    fn from(error: store::CoordinatorError) -> Self {
        tracing::debug!(%error, "a request needed the coordinator");
        Self::unavailable("The realm's queue cannot be reached just now.")
    }
}
