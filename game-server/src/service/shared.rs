//! What the world's threads and handlers share.

use std::{
    net::SocketAddr,
    sync::{Arc, atomic::AtomicU16},
    time::{Duration, Instant},
};

use bus::{Bus, Route};
use content::Pack;
use parking_lot::Mutex;
use protocol::{
    CharacterId, EngineId, SigningKey,
    calls::world::{MODULE, zone_key},
    limits::SIGNATURE_LIFETIME,
};
use rustc_hash::FxHashMap;
use tokio::runtime::Handle;
use tokio_util::task::TaskTracker;

use super::{metrics::Metrics, tick_io::TickIo};

/// How long a session that is handed off waits for its last save and for a world. After that its player
/// joins anew.
pub(super) const HANDOFF_TIMEOUT: Duration = Duration::from_secs(8);

pub(super) struct WorldShared {
    pub(super) bus: Bus,
    /// Signs the tickets of sessions that go on in another world.
    pub(super) key: SigningKey,
    pub(super) runtime: Handle,
    pub(super) handoffs: TaskTracker,
    pub(super) pack: Arc<Pack>,
    pub(super) link_address: SocketAddr,
    /// The id for the next load test's field.
    pub(super) next_zone: AtomicU16,
    pub(super) io: TickIo,
    pub(super) sign_outs: Mutex<SignOuts>,
    pub(super) metrics: Metrics,
}

impl WorldShared {
    /// The world that runs `zone`, as far as the bus knows.
    pub(super) fn zone_owner(&self, zone: &str) -> Option<EngineId> {
        self.bus.find(MODULE, Route::Owner(&zone_key(zone))).first().copied()
    }
}

/// Characters whose sign-in has just ended.
///
/// A ticket for a move or a hand-off names no sign-in, and one that was under way would bring the
/// stream back. So for as long as such a ticket can last, these characters must join anew.
#[derive(Default)]
pub(super) struct SignOuts {
    barred_until: FxHashMap<CharacterId, Instant>,
}

impl SignOuts {
    pub(super) fn note(&mut self, character: CharacterId, now: Instant) {
        self.barred_until.retain(|_, until| *until > now);
        self.barred_until.insert(character, now + HANDOFF_TIMEOUT + SIGNATURE_LIFETIME);
    }

    pub(super) fn is_barred(&self, character: CharacterId, now: Instant) -> bool {
        self.barred_until.get(&character).is_some_and(|until| *until > now)
    }
}
