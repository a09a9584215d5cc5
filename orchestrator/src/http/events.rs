//! The WebSocket on which a page hears what its stream cannot tell it.

use axum::{
    extract::ws::{Message, WebSocket, WebSocketUpgrade},
    response::Response,
};
use protocol::{
    api::{Event, Subscribe},
    limits::{CHANNEL_MESSAGE_BYTES, PEER_TIMEOUT},
};

use super::State;
use crate::Shared;

/// A WebSocket. Send `{"token": …}` first, and get `{"type": "node_lost"}` if the stream's node dies.
#[utoipa::path(get, path = "/events", responses((status = 101)))]
pub(super) async fn subscribe(shared: State, upgrade: WebSocketUpgrade) -> Response {
    let upgrade =
        upgrade.max_message_size(CHANNEL_MESSAGE_BYTES).read_buffer_size(CHANNEL_MESSAGE_BYTES);
    upgrade.on_upgrade(async move |socket| _ = relay(&shared, socket).await)
}

/// Returns when either end has had enough.
async fn relay(shared: &Shared, mut socket: WebSocket) -> Option<()> {
    let first = tokio::time::timeout(PEER_TIMEOUT, socket.recv()).await.ok()??.ok()?;
    let Subscribe { token } = serde_json::from_slice(&first.into_data()).ok()?;
    let mut losses = shared.losses.subscribe();
    let character = shared.store.character_of(&token).await.ok()??.id;
    loop {
        tokio::select! {
            message = socket.recv() => drop(message?.ok()?),
            lost = losses.recv() => if lost.ok()?.contains(&character) {
                socket.send(Message::text(serde_json::to_string(&Event::NodeLost).ok()?)).await.ok()?;
            },
        }
    }
}
