//! Admin routes for the cluster, its sessions and its content pack.

use axum::{Json, body::Bytes, extract::rejection::BytesRejection, http::StatusCode};
use content::Pack;
use protocol::{
    api,
    calls::world::{AdminOrder, ListSessions},
};

use super::{
    JsonResult, Problem, State,
    admin_log::logged,
    worlds::{administer, all_worlds, list_from_worlds},
};
use crate::{accounts::announce_deletion, fleet, packs, settings::StartError, state::AppState};

/// Where other roles join the bus.
#[utoipa::path(get, path = "/admin/cluster", security(("admin" = [])), responses((status = 200, body = api::Cluster)))]
pub(super) async fn cluster(state: State) -> JsonResult<api::Cluster> {
    let address =
        state.bus.address().ok_or_else(|| Problem::unavailable("The bus is not listening."))?;
    Ok(Json(api::Cluster { bus: address.to_string(), realm: state.realm().to_string() }))
}

/// The render nodes.
#[utoipa::path(get, path = "/admin/nodes", security(("admin" = [])), responses((status = 200, body = [api::Node])))]
pub(super) async fn nodes(state: State) -> Json<Vec<api::Node>> {
    Json(state.fleet.lock().nodes())
}

/// Every session, with its position in the latest tick.
#[utoipa::path(get, path = "/admin/sessions", security(("admin" = [])), responses((status = 200, body = [api::Session])))]
pub(super) async fn sessions(state: State) -> JsonResult<Vec<api::Session>> {
    let summaries = list_from_worlds(&state.bus, || ListSessions).await;
    let (streams, views, frozen) = {
        let fleet = state.fleet.lock();
        (fleet.recent_frames(), fleet.views(), fleet.frozen())
    };
    let sessions = summaries.into_iter().map(|summary| {
        let frames = streams.get(&summary.session).map_or(&[][..], Vec::as_slice);
        let [width, height] = frames.last().map_or([0; 2], |frame| frame.size);
        let (fps, bitrate_kbps) =
            if frozen.contains(&summary.session) { (0.0, 0) } else { fleet::rates(frames) };
        let view = views.get(&summary.session);
        api::Session {
            id: summary.session.to_string(),
            character: summary.name,
            node: summary.node.map(|node| node.to_string()),
            zone: summary.zone,
            position: [summary.position.x, summary.position.z],
            elevation: summary.position.y,
            width,
            height,
            fps,
            bitrate_kbps,
            quality: frames.last().map(|frame| frame.quality),
            encoder: view.map(|view| view.record.encoder.clone()).filter(|name| !name.is_empty()),
            codec: view.and_then(|view| view.codec.clone()),
            frame_path: view.and_then(|view| view.frame_path),
            frames: fleet::summarise(frames),
        }
    });
    Ok(Json(sessions.collect()))
}

/// Logs out and deletes every character that a load test made.
#[utoipa::path(delete, path = "/admin/testers", security(("admin" = [])), responses((status = 200, body = api::Purged)))]
pub(super) async fn purge_testers(state: State) -> JsonResult<api::Purged> {
    let purge = async {
        for world in all_worlds(&state.bus) {
            administer(&state, world, AdminOrder::RemoveTesters).await?;
        }
        let deleted = state.store.purge_testers().await?;
        announce_deletion(&state.bus, &deleted).await;
        Ok(Json(api::Purged { characters: deleted.len() as u64 }))
    };
    logged(&state.store, "purge-testers", "", "", purge).await
}

fn describe_content(state: &AppState) -> Json<api::ContentPack> {
    let pack = state.packs.current();
    Json(api::ContentPack {
        name: pack.rules.name.clone(),
        hash: hex::encode(pack.hash()),
        pushed: state.packs.is_pushed(),
    })
}

async fn publish_pack(state: &AppState, pack: Option<Pack>) -> JsonResult<api::ContentPack> {
    state.packs.publish(pack).await.map_err(|error| match error {
        StartError::Store(error) => error.into(),
        error => Problem::new(StatusCode::BAD_REQUEST, "bad_content", error),
    })?;
    state.fleet.lock().pack = state.packs.current().hash();
    Ok(describe_content(state))
}

/// The pack that the realm runs.
#[utoipa::path(get, path = "/admin/content", security(("admin" = [])), responses((status = 200, body = api::ContentPack)))]
pub(super) async fn show_content(state: State) -> Json<api::ContentPack> {
    describe_content(&state)
}

/// Checks and publishes a pack, as `admin content push` sends it. Every role loads it by itself.
#[utoipa::path(put, path = "/admin/content", request_body(content = Vec<u8>, content_type = "application/octet-stream"), security(("admin" = [])), responses((status = 200, body = api::ContentPack), (status = 400, description = "`bad_content`", body = api::Problem)))]
pub(super) async fn push_content(
    state: State,
    archive: Result<Bytes, BytesRejection>,
) -> JsonResult<api::ContentPack> {
    let bad = |detail: String| Problem::new(StatusCode::BAD_REQUEST, "bad_content", detail);
    let archive = archive.map_err(|rejection| bad(rejection.body_text()))?;
    let hash = hex::encode(protocol::sha256(&archive));
    let work = async {
        let pack = packs::load(archive.into()).await.map_err(bad)?;
        publish_pack(&state, Some(pack)).await
    };
    logged(&state.store, "content push", "", &hash, work).await
}

/// Goes back to the pack that the orchestrator started with.
#[utoipa::path(delete, path = "/admin/content", security(("admin" = [])), responses((status = 200, body = api::ContentPack)))]
pub(super) async fn reset_content(state: State) -> JsonResult<api::ContentPack> {
    logged(&state.store, "content reset", "", "", publish_pack(&state, None)).await
}
