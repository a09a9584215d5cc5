//! A session's seat in a world, and the commands that it sends there.

use std::{sync::Arc, time::Duration};

use protocol::{Seat, Signed, play::Command, ticket::Ticket};
use replica::{ConnectError, ReplicaConnection, Snapshot};
use tokio::{
    sync::{mpsc, watch},
    task::JoinSet,
};

/// Commands that may wait for the world. One more ends the stream, since leaving it out would break
/// their order: the page sends all that are unconfirmed when it has connected again.
const WAITING_COMMANDS: usize = 256;

/// The pause before a command that did not reach the world is sent again.
const RESUBMIT_PAUSE: Duration = Duration::from_millis(100);

#[derive(Clone)]
pub(super) struct WorldSeat {
    pub(super) connection: Arc<ReplicaConnection>,
    pub(super) seat: Seat,
}

impl WorldSeat {
    pub(super) async fn take(
        connection: Arc<ReplicaConnection>,
        ticket: Signed<Ticket>,
    ) -> Result<Self, ConnectError> {
        Ok(Self { seat: connection.attach(ticket).await?, connection })
    }

    /// The session waits in the world for another connection.
    pub(super) async fn leave(self) {
        self.connection.detach(self.seat, false).await;
    }
}

/// A session's end of its world, whichever that is at the time.
pub(super) struct SessionWorld {
    pub(super) seat: watch::Sender<WorldSeat>,
    pub(super) snapshots: watch::Receiver<Arc<Snapshot>>,
    pub(super) commands: mpsc::Sender<(u32, Command)>,
    /// The seat in the next world, while it is being taken.
    pub(super) handoff: JoinSet<Result<WorldSeat, ConnectError>>,
}

impl SessionWorld {
    pub(super) fn new(seat: WorldSeat, snapshots: watch::Receiver<Arc<Snapshot>>) -> Self {
        let (commands, waiting) = mpsc::channel(WAITING_COMMANDS);
        let seat = watch::Sender::new(seat);
        tokio::spawn(submit(seat.subscribe(), waiting));
        Self { seat, snapshots, commands, handoff: JoinSet::new() }
    }
}

/// Passes a page's commands to the world, each only once the last has arrived. The world ignores
/// one that comes twice.
async fn submit(seats: watch::Receiver<WorldSeat>, mut commands: mpsc::Receiver<(u32, Command)>) {
    while let Some((id, command)) = commands.recv().await {
        loop {
            let WorldSeat { connection, seat } = seats.borrow().clone();
            if connection.submit(seat, id, command.clone()).await.is_ok() {
                break;
            }
            if commands.is_closed() {
                return;
            }
            tokio::time::sleep(RESUBMIT_PAUSE).await;
        }
    }
}
