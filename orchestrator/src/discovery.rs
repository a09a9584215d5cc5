//! How orchestrators find each other: each leaves its bus address on the board. Nodes and worlds
//! then hear of all from any one.

use std::{net::SocketAddr, sync::Arc, time::Duration};

use crate::{Shared, rounds};

const INTERVAL: Duration = Duration::from_millis(500);

pub(crate) fn start(shared: &Arc<Shared>, address: SocketAddr) {
    rounds::repeat(shared, ("discover", INTERVAL), move |shared| async move {
        let (bus, board) = (&shared.bus, &shared.usher.board);
        let others = board.announce(bus.id(), &address.to_string(), INTERVAL * 6).await;
        for (engine, address) in others.unwrap_or_default() {
            if engine != bus.id()
                && bus.ip_of(engine).is_none()
                && let Err(error) = bus.meet(&address).await
            {
                tracing::debug!(%address, %error, "another orchestrator cannot be reached");
            }
        }
    });
}
