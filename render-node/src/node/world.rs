//! A node's connections to worlds, and each session's seat on one.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
    time::Duration,
};

use bus::Bus;
use content::Pack;
use parking_lot::Mutex;
use protocol::{EngineId, Seat, Signed, play::Command, ticket::Ticket};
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

/// Locked while it is being opened, so that a world that hangs holds up only its own players.
type ConnectionSlot = Arc<tokio::sync::Mutex<Weak<ReplicaConnection>>>;

pub(super) struct WorldConnections {
    bus: Bus,
    pack: Arc<Pack>,
    /// A connection lasts while a view uses it.
    worlds: Mutex<HashMap<EngineId, ConnectionSlot>>,
}

impl WorldConnections {
    pub(super) fn new(bus: &Bus, pack: &Arc<Pack>) -> Self {
        Self { bus: bus.clone(), pack: pack.clone(), worlds: Mutex::default() }
    }

    /// The connection to `world`, which all its players on this node share.
    pub(super) async fn get(
        &self,
        world: EngineId,
    ) -> Result<Arc<ReplicaConnection>, ConnectError> {
        let slot = {
            let mut worlds = self.worlds.lock();
            worlds.retain(|_, slot| {
                Arc::strong_count(slot) > 1
                    || slot.try_lock().is_ok_and(|link| link.strong_count() > 0)
            });
            worlds.entry(world).or_default().clone()
        };
        let mut link = slot.lock().await;
        if let Some(open) = link.upgrade().filter(|connection| !connection.is_closed()) {
            return Ok(open);
        }
        let connection = Arc::new(
            ReplicaConnection::open(&self.bus, world, self.pack.clone(), |_, _| {}).await?,
        );
        *link = Arc::downgrade(&connection);
        Ok(connection)
    }
}

/// A view's seat in a world.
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
