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
    directory::{Directory, Listing},
    snapshot::QueueSnapshot,
};
use crate::BoardError;

/// A handle to the orchestrators' shared state. Clones share it.
///
/// Each call is atomic. One that fails may still have taken effect.
#[derive(Clone)]
pub struct Board {
    backend: Backend,
}

#[derive(Clone)]
enum Backend {
    Memory(Arc<Mutex<MemoryBackend>>),
    Redis(Arc<RedisBackend>),
}

impl Board {
    /// For a single process.
    pub fn in_memory() -> Self {
        Self { backend: Backend::Memory(Arc::new(Mutex::new(MemoryBackend::new()))) }
    }

    /// A realm's state in the Redis at a `redis://` or `rediss://` URL, which must answer now. It may
    /// come and go later.
    pub async fn open(url: &str, realm: RealmId, secret: &Secret) -> Result<Self, BoardError> {
        Ok(Self {
            backend: Backend::Redis(Arc::new(RedisBackend::open(url, realm, secret).await?)),
        })
    }

    /// Tells this Redis from any other, whatever its URL. `None` in memory.
    pub async fn id(&self) -> Result<Option<u64>, BoardError> {
        let Backend::Redis(redis) = &self.backend else { return Ok(None) };
        redis.identify(u64::from_le_bytes(protocol::random_bytes()), false).await.map(Some)
    }

    /// Gives a Redis that may have come back empty its id again.
    pub async fn keep_id(&self, id: u64) -> Result<(), BoardError> {
        let Backend::Redis(redis) = &self.backend else { return Ok(()) };
        redis.identify(id, true).await.map(drop)
    }

    /// Takes a lease that is free or has expired, or renews `holder`'s. Returns whether `holder` has it.
    pub async fn lease(
        &self,
        name: &str,
        holder: EngineId,
        ttl: Duration,
    ) -> Result<bool, BoardError> {
        match &self.backend {
            Backend::Memory(memory) => Ok(memory.lock().lease(name, holder, millis(ttl))),
            Backend::Redis(redis) => redis.lease(name, holder, millis(ttl)).await,
        }
    }

    /// Frees a lease, if `holder` has it.
    pub async fn release(&self, name: &str, holder: EngineId) -> Result<(), BoardError> {
        match &self.backend {
            Backend::Memory(memory) => memory.lock().release(name, holder),
            Backend::Redis(redis) => redis.release(name, holder).await?,
        }
        Ok(())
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
    ) -> Result<Option<usize>, BoardError> {
        let idle_timeout = millis(idle_timeout);
        match &self.backend {
            Backend::Memory(memory) => {
                Ok(memory.lock().enqueue(character, payload, idle_timeout, capacity))
            }
            Backend::Redis(redis) => {
                redis.enqueue(character, &payload, idle_timeout, capacity).await
            }
        }
    }

    /// Where the character is in the queue, from 1. Asking restarts its idle timeout.
    pub async fn position(
        &self,
        character: CharacterId,
        idle_timeout: Duration,
    ) -> Result<Option<usize>, BoardError> {
        match &self.backend {
            Backend::Memory(memory) => Ok(memory.lock().position(character, millis(idle_timeout))),
            Backend::Redis(redis) => redis.position(character, millis(idle_timeout)).await,
        }
    }

    /// Takes the character out of the queue, and ends its reservation.
    pub async fn withdraw(&self, character: CharacterId) -> Result<(), BoardError> {
        match &self.backend {
            Backend::Memory(memory) => memory.lock().withdraw(character),
            Backend::Redis(redis) => redis.withdraw(character).await?,
        }
        Ok(())
    }

    /// Every reservation, and the first `head` of the queue.
    pub async fn survey(&self, head: usize) -> Result<QueueSnapshot, BoardError> {
        let mut snapshot = match &self.backend {
            Backend::Memory(memory) => memory.lock().snapshot(head),
            Backend::Redis(redis) => redis.snapshot(head).await?,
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
    ) -> Result<bool, BoardError> {
        match &self.backend {
            Backend::Memory(memory) => {
                Ok(memory.lock().reserve(version, reservations, millis(ttl)))
            }
            Backend::Redis(redis) => redis.reserve(version, reservations, millis(ttl)).await,
        }
    }

    /// Adds `entries`, oldest first, to the log, and forgets all but its newest `kept`.
    pub async fn note(&self, entries: &[Vec<u8>], kept: usize) -> Result<(), BoardError> {
        match &self.backend {
            Backend::Memory(memory) => memory.lock().append_log(entries, kept),
            Backend::Redis(redis) => redis.append_log(entries, kept).await?,
        }
        Ok(())
    }

    /// The log, newest first.
    pub async fn notes(&self) -> Result<Vec<Vec<u8>>, BoardError> {
        match &self.backend {
            Backend::Memory(memory) => Ok(memory.lock().read_log()),
            Backend::Redis(redis) => redis.read_log().await,
        }
    }
}
