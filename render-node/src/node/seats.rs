//! A node's room for players, and its links to their worlds.

use std::{collections::HashMap, sync::Arc};

use bus::Bus;
use content::Pack;
use parking_lot::Mutex;
use protocol::{CharacterId, EngineId, Seat, Signed, calls::world::Ticket};
use replica::{ConnectError, Connection};

type Taken = Arc<Mutex<Vec<CharacterId>>>;

pub(super) struct Seats {
    bus: Bus,
    pack: Arc<Pack>,
    most: usize,
    /// A character is here twice while a new connection replaces its old one.
    taken: Taken,
    /// A link lasts while a view uses it.
    worlds: Mutex<HashMap<EngineId, Line>>,
}

/// Locked while it is being opened, so that a world that has stuck holds up only its own players.
type Line = Arc<tokio::sync::Mutex<std::sync::Weak<Connection>>>;

/// A view's seat in a world.
#[derive(Clone)]
pub(super) struct WorldSeat {
    pub(super) connection: Arc<Connection>,
    pub(super) seat: Seat,
}

impl WorldSeat {
    pub(super) async fn take(
        connection: Arc<Connection>,
        ticket: Signed<Ticket>,
    ) -> Result<Self, ConnectError> {
        Ok(Self { seat: connection.attach(ticket).await?, connection })
    }

    /// The session waits in the world for another connection.
    pub(super) async fn leave(self) {
        self.connection.detach(self.seat, false).await;
    }
}

/// Room for one view, until it is dropped.
pub(super) struct Place {
    character: CharacterId,
    taken: Taken,
}

impl Drop for Place {
    fn drop(&mut self) {
        let mut taken = self.taken.lock();
        if let Some(index) = taken.iter().position(|character| *character == self.character) {
            taken.swap_remove(index);
        }
    }
}

impl Seats {
    pub(super) fn new(bus: &Bus, pack: &Arc<Pack>, most: usize) -> Self {
        Self {
            bus: bus.clone(),
            pack: pack.clone(),
            most,
            taken: Taken::default(),
            worlds: Mutex::default(),
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.taken.lock().is_empty()
    }

    /// `None` when the node is full. A character that is here already always fits.
    pub(super) fn reserve(&self, character: CharacterId) -> Option<Place> {
        let mut taken = self.taken.lock();
        let others: std::collections::HashSet<_> =
            taken.iter().filter(|other| **other != character).collect();
        (others.len() < self.most).then(|| {
            taken.push(character);
            Place { character, taken: self.taken.clone() }
        })
    }

    /// The link to `world`, which all its players on this node share.
    pub(super) async fn connection(
        &self,
        world: EngineId,
    ) -> Result<Arc<Connection>, ConnectError> {
        let line = {
            let mut worlds = self.worlds.lock();
            worlds.retain(|_, line| {
                Arc::strong_count(line) > 1
                    || line.try_lock().is_ok_and(|link| link.strong_count() > 0)
            });
            worlds.entry(world).or_default().clone()
        };
        let mut link = line.lock().await;
        if let Some(open) = link.upgrade().filter(|connection| !connection.is_closed()) {
            return Ok(open);
        }
        let connection =
            Arc::new(Connection::open(&self.bus, world, self.pack.clone(), |_, _| {}).await?);
        *link = Arc::downgrade(&connection);
        Ok(connection)
    }
}
