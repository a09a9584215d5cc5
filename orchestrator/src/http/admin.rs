//! Routes behind the admin token.

use axum::Json;
use protocol::{
    api,
    calls::world::{AdminOrder, ListSessions},
};

use super::{
    JsonResult, Problem, State,
    admin_log::logged,
    worlds::{administer, all_worlds, list_from_worlds},
};
use crate::{accounts::announce_deletion, fleet};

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
            position: summary.position.into(),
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
