//! A watcher's way in.

use std::time::Instant;

use bus::Route;
use protocol::{
    api,
    calls::node::{ViewRefusal, Watch},
};

use super::{
    Problem, State,
    play::{Created, created},
    problem::Body,
};
use crate::rate::Household;

/// Relays a WebRTC offer to the node of the player who has shared `key`, and returns its answer.
#[utoipa::path(post, path = "/watchers", request_body = api::NewWatcher,
    responses((status = 201, body = api::Watcher), (status = 404, description = "`no_such_link`", body = api::Problem),
        (status = 503, description = "`full`", body = api::Problem)))]
pub(super) async fn new_watcher(
    shared: State,
    from: Household,
    Body(new): Body<api::NewWatcher>,
) -> Created<api::Watcher> {
    let admitted = shared.watches.lock().admit(from, Instant::now());
    admitted
        .map_err(|wait| Problem::too_many("Your address has tried to watch too often.", wait))?;
    let key = protocol::sha256(new.key.as_bytes());
    let node = shared.usher.fleet.lock().sharer(key).ok_or(ViewRefusal::NotShared)?;
    let answer = shared.bus.call(Route::Engine(node), Watch { key, offer: new.offer }).await??;
    created(api::Watcher { answer, ice_servers: shared.ice_servers("watcher") })
}
