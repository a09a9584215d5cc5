//! Routes that show and replace the realm's content pack.

use axum::{Json, body::Bytes, extract::rejection::BytesRejection, http::StatusCode};
use protocol::api;

use super::{JsonResult, Problem, State, admin_log::logged};
use crate::{error::StartError, packs, state::AppState};

fn describe_content(state: &AppState) -> Json<api::ContentPack> {
    let pack = state.packs.current();
    Json(api::ContentPack {
        name: pack.rules.name.clone(),
        hash: hex::encode(pack.hash()),
        pushed: state.packs.is_pushed(),
    })
}

async fn publish(state: &AppState, pack: Option<::content::Pack>) -> JsonResult<api::ContentPack> {
    state.packs.publish(pack).await.map_err(|error| match error {
        StartError::Store(error) => error.into(),
        error => Problem::new(StatusCode::BAD_REQUEST, "bad_content", error),
    })?;
    state.fleet.lock().pack = state.packs.current().hash();
    Ok(describe_content(state))
}

/// The pack that the realm runs.
#[utoipa::path(get, path = "/admin/content", operation_id = "show_content", security(("admin" = [])), responses((status = 200, body = api::ContentPack)))]
pub(super) async fn show(state: State) -> Json<api::ContentPack> {
    describe_content(&state)
}

/// Checks and publishes a pack, as `admin content push` sends it. Every role loads it by itself.
#[utoipa::path(put, path = "/admin/content", operation_id = "push_content", request_body(content = Vec<u8>, content_type = "application/octet-stream"), security(("admin" = [])), responses((status = 200, body = api::ContentPack), (status = 400, description = "`bad_content`", body = api::Problem)))]
pub(super) async fn push(
    state: State,
    archive: Result<Bytes, BytesRejection>,
) -> JsonResult<api::ContentPack> {
    let bad = |detail: String| Problem::new(StatusCode::BAD_REQUEST, "bad_content", detail);
    let archive = archive.map_err(|rejection| bad(rejection.body_text()))?;
    let hash = hex::encode(protocol::sha256(&archive));
    let work =
        async { publish(&state, Some(packs::load(archive.into()).await.map_err(bad)?)).await };
    logged(&state.store, "content push", "", &hash, work).await
}

/// Goes back to the pack that the orchestrator started with.
#[utoipa::path(delete, path = "/admin/content", operation_id = "reset_content", security(("admin" = [])), responses((status = 200, body = api::ContentPack)))]
pub(super) async fn reset(state: State) -> JsonResult<api::ContentPack> {
    logged(&state.store, "content reset", "", "", publish(&state, None)).await
}
