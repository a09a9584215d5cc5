//! Extractors, whose rejections are problems too.

use std::sync::Arc;

use axum::{
    body::Bytes,
    extract::{FromRequest, FromRequestParts, Query, Request},
    http::{StatusCode, request::Parts},
};
use protocol::limits::HTTP_BODY_TIMEOUT;
use serde::de::DeserializeOwned;

use super::{Problem, Result};
use crate::state::AppState;

pub(super) type State = axum::extract::State<Arc<AppState>>;

/// An empty body counts as `{}`.
pub(crate) struct JsonBody<T>(pub(super) T);

impl<S: Send + Sync, T: DeserializeOwned> FromRequest<S> for JsonBody<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, state: &S) -> Result<Self> {
        let bytes = tokio::time::timeout(HTTP_BODY_TIMEOUT, Bytes::from_request(request, state));
        let Ok(bytes) = bytes.await else {
            let detail = "The request's body came too slowly.";
            return Err(Problem::new(StatusCode::REQUEST_TIMEOUT, "bad_request", detail));
        };
        let bytes = bytes.map_err(|refused| {
            Problem::new(refused.status(), "bad_request", refused.body_text())
        })?;
        let parsed = serde_json::from_slice(if bytes.is_empty() { b"{}" } else { &bytes });
        parsed.map(Self).map_err(|error| {
            Problem::bad_request(format!("The request's JSON is not valid: {error}."))
        })
    }
}

pub(crate) struct QueryParams<T>(pub(super) T);

impl<S: Send + Sync, T: DeserializeOwned> FromRequestParts<S> for QueryParams<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        let query = Query::<T>::try_from_uri(&parts.uri).map(|Query(params)| Self(params));
        query.map_err(|refused| Problem::bad_request(refused.body_text()))
    }
}
