//! The WebSocket that gives a page the events that its stream cannot carry.

use std::{sync::Arc, time::Duration};

use axum::{
    Extension,
    extract::ws::{Message, WebSocket, WebSocketUpgrade},
    response::Response,
};
use protocol::{
    api::{QueueEvent, Subscribe},
    limits::{CHANNEL_MESSAGE_BYTES, PEER_TIMEOUT},
};

use super::{State, auth};
use crate::{admission::JoinStatus, listener::ConnectionGuard, state::AppState};

const QUEUE_INTERVAL: Duration = Duration::from_secs(1);

/// A WebSocket. Send `{"token": …, "character": …}` first; `character` is as for a session.
///
/// The `type` of what comes is `queued`, `admitted` or `node_lost`.
///
/// While it is open it keeps the player's place in the queue, which a hidden page's timers could not.
#[utoipa::path(get, path = "/events", responses((status = 101)))]
pub(super) async fn subscribe(
    state: State,
    Extension(guard): Extension<Arc<ConnectionGuard>>,
    upgrade: WebSocketUpgrade,
) -> Response {
    let upgrade =
        upgrade.max_message_size(CHANNEL_MESSAGE_BYTES).max_frame_size(CHANNEL_MESSAGE_BYTES);
    upgrade.read_buffer_size(CHANNEL_MESSAGE_BYTES).on_upgrade(async move |socket| {
        relay(&state, socket).await;
        drop(guard);
    })
}

/// Returns when either end closes. A page sends nothing after its first message.
async fn relay(state: &AppState, mut socket: WebSocket) -> Option<()> {
    let first = tokio::time::timeout(PEER_TIMEOUT, socket.recv()).await.ok()??.ok()?;
    let Subscribe { token, character } = serde_json::from_slice(&first.into_data()).ok()?;
    let mut losses = state.losses.subscribe();
    let account = state.store.account_of(&token).await.ok()??;
    let character = auth::character(&account, character.as_deref()).ok()?.id;
    let mut poll = tokio::time::interval(QUEUE_INTERVAL);
    let mut position = None;
    loop {
        let event = tokio::select! {
            message = socket.recv() => matches!(message?, Ok(Message::Ping(_) | Message::Pong(_))).then_some(None)?,
            lost = losses.recv() => lost.ok()?.contains(&character).then_some(QueueEvent::NodeLost),
            _ = poll.tick() => match state.admission.status(character).await {
                Err(_) => None,
                Ok(Some(JoinStatus::Queued(now))) => {
                    state.guests.lock().touch(character, std::time::Instant::now());
                    (position.replace(now) != Some(now)).then_some(QueueEvent::Queued { position: now })
                }
                Ok(status) => position.take().and(status).map(|_| QueueEvent::Admitted),
            },
        };
        if let Some(event) = event {
            socket.send(Message::text(serde_json::to_string(&event).ok()?)).await.ok()?;
        }
    }
}
