//! How a spectator connects.

use bus::Route;
use protocol::{
    api,
    calls::node::{ViewError, Watch},
};

use super::{Created, JsonBody, State, address::throttle, created, play::ice_servers};
use crate::rate_limit::AddressPrefix;

/// Relays a WebRTC offer to the node of the player who has shared `key`, and returns its answer.
#[utoipa::path(post, path = "/watchers", request_body = api::NewWatcher,
    responses((status = 201, body = api::Watcher), (status = 404, description = "`no_such_link`", body = api::Problem),
        (status = 503, description = "`full`", body = api::Problem)))]
pub(super) async fn new_watcher(
    state: State,
    from: AddressPrefix,
    JsonBody(new): JsonBody<api::NewWatcher>,
) -> Created<api::Watcher> {
    throttle(&state.watch_limit, from, "Your address has tried to watch too often.")?;
    let key = protocol::sha256(new.key.as_bytes());
    let node = state.fleet.lock().node_sharing(key).ok_or(ViewError::NotShared)?;
    let answer = state.bus.call(Route::Engine(node), Watch { key, offer: new.offer }).await??;
    created(api::Watcher { answer, ice_servers: ice_servers(&state, "watcher") })
}
