//! Errors as `application/problem+json`.

use axum::{
    body::Bytes,
    extract::{FromRequest, Request},
    http::{
        StatusCode,
        header::{CONTENT_TYPE, WWW_AUTHENTICATE},
    },
    response::{IntoResponse, Response},
};
use bus::CallError;
use protocol::{
    api,
    calls::{node::ViewRefusal, world::Refusal},
};
use serde::de::DeserializeOwned;
use store::StoreError;

pub(super) struct Problem {
    status: StatusCode,
    code: &'static str,
    detail: String,
    position: Option<usize>,
}

impl Problem {
    pub(super) fn new(status: StatusCode, code: &'static str, detail: impl ToString) -> Self {
        Self { status, code, detail: detail.to_string(), position: None }
    }

    pub(super) fn bad_request(detail: impl ToString) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "bad_request", detail)
    }

    pub(super) fn unauthorized(detail: &str) -> Self {
        Self::new(StatusCode::UNAUTHORIZED, "unauthorized", detail)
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
        Self::new(
            StatusCode::SERVICE_UNAVAILABLE,
            "full",
            "Every place is taken. Try again in a moment.",
        )
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let title = self.status.canonical_reason().unwrap_or_default().to_owned();
        let body = axum::Json(api::Problem {
            title,
            status: self.status.as_u16(),
            detail: self.detail,
            code: self.code.to_owned(),
            position: self.position,
        });
        let challenge =
            (self.status == StatusCode::UNAUTHORIZED).then_some([(WWW_AUTHENTICATE, "Bearer")]);
        (self.status, challenge, [(CONTENT_TYPE, "application/problem+json")], body).into_response()
    }
}

impl From<StoreError> for Problem {
    fn from(error: StoreError) -> Self {
        tracing::error!(%error, "the database failed");
        Self::unavailable("The database is not available.")
    }
}

impl From<CallError> for Problem {
    fn from(error: CallError) -> Self {
        tracing::warn!(%error, "a call over the bus failed");
        Self::unavailable("Part of the realm is not answering.")
    }
}

impl From<Refusal> for Problem {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Signature(_) => Self::new(StatusCode::FORBIDDEN, "bad_ticket", refusal),
            Refusal::NoSuchCharacter => Self::unauthorized("This character no longer exists."),
            Refusal::NoSuchClass(_) | Refusal::NoSuchZone(_) => Self::bad_request(refusal),
            Refusal::Full => Self::full(),
            Refusal::NoSuchLink | Refusal::OtherPack | Refusal::Unavailable(_) => {
                Self::unavailable(refusal)
            }
        }
    }
}

impl From<ViewRefusal> for Problem {
    fn from(refusal: ViewRefusal) -> Self {
        match refusal {
            ViewRefusal::Full => Self::full(),
            ViewRefusal::BadOffer(_) => Self::bad_request(refusal),
            ViewRefusal::World(refusal) => refusal.into(),
            ViewRefusal::Failed(_) => Self::unavailable(refusal),
        }
    }
}

/// A JSON request body, whose faults are problems too. An empty one counts as `{}`.
pub(super) struct Body<T>(pub(super) T);

impl<S: Send + Sync, T: DeserializeOwned> FromRequest<S> for Body<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, state: &S) -> Result<Self, Problem> {
        let bytes = Bytes::from_request(request, state).await.map_err(|refused| {
            Problem::new(refused.status(), "bad_request", refused.body_text())
        })?;
        let parsed = serde_json::from_slice(if bytes.is_empty() { b"{}" } else { &bytes });
        parsed.map(Self).map_err(|error| {
            Problem::bad_request(format!("The request's JSON is not valid: {error}."))
        })
    }
}
