//! Passing sessions on to the worlds that run their zones.

use std::{
    sync::Arc,
    time::{Instant, SystemTime},
};

use bus::Route;
use protocol::{
    EngineId, TICK,
    calls::world::{DisconnectReason, MODULE, ServerMessage},
    ticket::{Handoff, Ticket, TicketKind},
};

use super::shared::{HANDOFF_TIMEOUT, WorldShared};
use crate::realm::{Departure, TickOutput};

/// Follows the tick that gave these departures, whose saves are in the journal.
pub(super) async fn hand_off(shared: Arc<WorldShared>, departures: Vec<Departure>) {
    let deadline = tokio::time::Instant::now() + HANDOFF_TIMEOUT;
    let is_saved = tokio::time::timeout_at(deadline, shared.io.journal.flushed()).await.is_ok();
    for departure in departures {
        let world = tokio::time::timeout_at(deadline, destination(&shared, &departure.zone)).await;
        let Departure { seat, character, session, last_command, .. } = departure;
        let mut output = TickOutput::default();
        let may_go = is_saved && !shared.sign_outs.lock().is_barred(character, Instant::now());
        match world.ok().flatten().filter(|_| may_go).zip(shared.io.router.holder(seat.0)) {
            Some((world, node)) => {
                let kind = TicketKind::Handoff { session, last_command };
                let ticket = Ticket { character, node, zone: None, kind, login: None };
                let ticket = shared.key.sign(ticket, world, SystemTime::now());
                let handoff = Box::new(Handoff { world, ticket });
                output.messages.push((seat, ServerMessage::Handoff(handoff)));
            }
            None => output.unseated.push((seat, DisconnectReason::Removed)),
        }
        shared.io.router.dispatch(output);
    }
}

/// The world that runs `zone`, as soon as one does. `None` if there is none left that could.
async fn destination(shared: &WorldShared, zone: &str) -> Option<EngineId> {
    loop {
        let owner = shared.zone_owner(zone);
        let is_alone =
            shared.bus.find(MODULE, Route::Any).iter().all(|one| *one == shared.bus.id());
        if owner.is_some() || is_alone {
            return owner;
        }
        tokio::time::sleep(TICK).await;
    }
}
