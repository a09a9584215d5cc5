//! What orchestrators share: leases, the queue, reservations and a log.
//!
//! All of it can be rebuilt from the nodes and the players, so none of it needs to outlast a crash.

mod connection;
mod directory;
mod memory_backend;
mod redis_backend;
mod snapshot;

use std::{sync::Arc, time::Duration};

use parking_lot::Mutex;
use protocol::{CharacterId, EngineId, RealmId, Secret};

use self::{connection::millis, memory_backend::MemoryBackend, redis_backend::RedisBackend};
pub use self::{
    directory::{OrchestratorDirectory, OrchestratorListing},
    snapshot::QueueSnapshot,
};
use crate::{CoordinatorError, ids::random_id};

/// A handle to the orchestrators' shared state. Clones share it.
///
/// Each call is atomic. One that fails may still have taken effect.
#[derive(Clone)]
pub struct Coordinator {
    backend: Backend,
}

#[derive(Clone)]
enum Backend {
    Memory(Arc<Mutex<MemoryBackend>>),
    Redis(Arc<RedisBackend>),
}

impl Coordinator {
    /// For a single process.
    pub fn in_memory() -> Self {
        Self { backend: Backend::Memory(Arc::new(Mutex::new(MemoryBackend::new()))) }
    }

    /// A realm's state in the Redis at a `redis://` or `rediss://` URL, which must answer now. It may
    /// come and go later.
    pub async fn open(
        url: &str,
        realm: RealmId,
        secret: &Secret,
    ) -> Result<Self, CoordinatorError> {
        let redis = RedisBackend::open(url, realm, secret).await?;
        let coordinator = Self { backend: Backend::Redis(Arc::new(redis)) };
        // This also shows that the server lets us run the script, and write.
        coordinator.snapshot(0).await?;
        Ok(coordinator)
    }

    /// Tells this Redis from any other, whatever its URL. `None` in memory.
    pub async fn id(&self) -> Result<Option<u64>, CoordinatorError> {
        let Backend::Redis(redis) = &self.backend else { return Ok(None) };
        let proposed = u64::from_le_bytes(protocol::random_bytes());
        redis.call::<u64>("identify", proposed).await.map(Some)
    }

    /// Gives a Redis that may have come back empty its id again.
    pub async fn restore_id(&self, id: u64) -> Result<(), CoordinatorError> {
        let Backend::Redis(redis) = &self.backend else { return Ok(()) };
        redis.call::<u64>("identify", (id, "overwrite")).await.map(drop)
    }

    /// Takes a free or expired lease, or renews `holder`'s. Returns whether `holder` has it.
    pub async fn acquire_lease(
        &self,
        name: &str,
        holder: EngineId,
        ttl: Duration,
    ) -> Result<bool, CoordinatorError> {
        match &self.backend {
            Backend::Memory(memory) => Ok(memory.lock().lease(name, holder, millis(ttl))),
            Backend::Redis(redis) => redis.call("lease", (name, holder.0, millis(ttl))).await,
        }
    }

    /// Returns the character's position, from 1, or `None` if `capacity` others are waiting.
    ///
    /// One who is there already keeps their position, and gets the new payload. They drop out unless
    /// they poll again within `idle_timeout`.
    pub async fn enqueue(
        &self,
        character: CharacterId,
        payload: Vec<u8>,
        idle_timeout: Duration,
        capacity: usize,
    ) -> Result<Option<usize>, CoordinatorError> {
        let idle_timeout = millis(idle_timeout);
        match &self.backend {
            Backend::Memory(memory) => {
                Ok(memory.lock().enqueue(character, payload, idle_timeout, capacity))
            }
            Backend::Redis(redis) => {
                redis.call("enqueue", (character.0, payload, idle_timeout, count(capacity))).await
            }
        }
    }

    /// Where the character is in the queue, from 1. Asking restarts its idle timeout.
    pub async fn position(
        &self,
        character: CharacterId,
        idle_timeout: Duration,
    ) -> Result<Option<usize>, CoordinatorError> {
        let idle_timeout = millis(idle_timeout);
        match &self.backend {
            Backend::Memory(memory) => Ok(memory.lock().position(character, idle_timeout)),
            Backend::Redis(redis) => redis.call("position", (character.0, idle_timeout)).await,
        }
    }

    /// Takes the character out of the queue, and ends its reservation.
    pub async fn withdraw(&self, character: CharacterId) -> Result<(), CoordinatorError> {
        match &self.backend {
            Backend::Memory(memory) => memory.lock().withdraw(character),
            Backend::Redis(redis) => redis.call::<()>("withdraw", character.0).await?,
        }
        Ok(())
    }

    /// Every reservation, and the first `head` of the queue.
    pub async fn snapshot(&self, head: usize) -> Result<QueueSnapshot, CoordinatorError> {
        let mut snapshot = match &self.backend {
            Backend::Memory(memory) => memory.lock().snapshot(head),
            Backend::Redis(redis) => {
                let (version, queued, head, reserved) =
                    redis.call("snapshot", (count(head), random_id())).await?;
                QueueSnapshot { version, queued, head: typed(head), reservations: typed(reserved) }
            }
        };
        snapshot.reservations.sort_unstable_by_key(|(character, _)| *character);
        Ok(snapshot)
    }

    /// Takes each character out of the queue and replaces its reservation, but only if nobody has
    /// reserved since the snapshot that gave `version`. So no slot is given twice.
    ///
    /// Nothing else changes the version, since nothing else uses up room.
    pub async fn reserve(
        &self,
        version: u64,
        reservations: &[(CharacterId, Vec<u8>)],
        ttl: Duration,
    ) -> Result<bool, CoordinatorError> {
        let ttl = millis(ttl);
        match &self.backend {
            Backend::Memory(memory) => Ok(memory.lock().reserve(version, reservations, ttl)),
            Backend::Redis(redis) => {
                let entries: Vec<(u64, Vec<u8>)> =
                    reservations.iter().map(|(id, payload)| (id.0, payload.clone())).collect();
                redis.call("reserve", (version, random_id(), ttl, entries)).await
            }
        }
    }

    /// Adds `entries`, oldest first, to the log, and forgets all but its newest `kept`.
    pub async fn append_log(
        &self,
        entries: &[Vec<u8>],
        kept: usize,
    ) -> Result<(), CoordinatorError> {
        match &self.backend {
            Backend::Memory(memory) => memory.lock().append_log(entries, kept),
            Backend::Redis(redis) => redis.call::<()>("append_log", (count(kept), entries)).await?,
        }
        Ok(())
    }

    /// The log, newest first.
    pub async fn read_log(&self) -> Result<Vec<Vec<u8>>, CoordinatorError> {
        match &self.backend {
            Backend::Memory(memory) => Ok(memory.lock().read_log()),
            Backend::Redis(redis) => redis.call("read_log", None::<u64>).await,
        }
    }
}

/// Small enough for Lua's numbers to hold exactly.
fn count(number: usize) -> u32 {
    number.try_into().unwrap_or(u32::MAX)
}

fn typed(entries: Vec<(u64, Vec<u8>)>) -> Vec<(CharacterId, Vec<u8>)> {
    entries.into_iter().map(|(id, payload)| (CharacterId(id), payload)).collect()
}
