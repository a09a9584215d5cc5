//! What orchestrators share: leases, the queue, reservations and a log.
//!
//! All of it can be rebuilt from the nodes and the players, so none of it needs to outlast a crash.

mod directory;
mod memory_backend;
mod redis_script;

use std::{sync::Arc, time::Duration};

use parking_lot::Mutex;
use protocol::{CharacterId, EngineId, RealmId, Secret};

pub use self::{
    directory::{OrchestratorDirectory, OrchestratorListing},
    memory_backend::QueueSnapshot,
    redis_script::CoordinatorError,
};
use self::{
    memory_backend::{MemoryBackend, Payloads},
    redis_script::{RedisScript, Result, millis},
};
use crate::ids::random_id;

/// In the order that `coordinator.lua` takes them.
const KEYS: [&str; 9] =
    ["leases", "queue", "absences", "requests", "reservations", "places", "version", "notes", "id"];

/// A handle to the orchestrators' shared state. Clones share it.
///
/// Each call is atomic. One that fails may still have taken effect.
#[derive(Clone)]
pub struct Coordinator {
    storage: Storage,
}

#[derive(Clone)]
enum Storage {
    Memory(Arc<Mutex<MemoryBackend>>),
    Redis(Arc<RedisScript>),
}

impl Coordinator {
    /// For a single process.
    pub fn in_memory() -> Self {
        Self { storage: Storage::Memory(Arc::new(Mutex::new(MemoryBackend::new()))) }
    }

    /// A realm's state in the Redis at a `redis://` or `rediss://` URL, which must answer now. It may
    /// come and go later.
    pub async fn open(url: &str, realm: RealmId, secret: &Secret) -> Result<Self> {
        // The braces put all of a realm's keys in one hash slot. The tag keeps a restored copy of it
        // apart, which has the same id and another secret.
        let keys = KEYS.map(|key| format!("realmcast:{{{realm}}}:{}:{key}", secret.tag()));
        let redis = RedisScript::open(url, include_str!("coordinator.lua"), keys.into()).await?;
        let coordinator = Self { storage: Storage::Redis(Arc::new(redis)) };
        // This also shows that the server lets us run the script, and write.
        coordinator.snapshot(0).await?;
        Ok(coordinator)
    }

    /// Tells this Redis from any other, whatever its URL. `None` in memory.
    pub async fn id(&self) -> Result<Option<u64>> {
        let Storage::Redis(redis) = &self.storage else { return Ok(None) };
        let proposed = u64::from_le_bytes(protocol::random_bytes());
        redis.call::<u64>(("identify", proposed)).await.map(Some)
    }

    /// Gives a Redis that may have come back empty its id again.
    pub async fn restore_id(&self, id: u64) -> Result<()> {
        let Storage::Redis(redis) = &self.storage else { return Ok(()) };
        redis.call::<u64>(("identify", id, "overwrite")).await.map(drop)
    }

    /// Takes a free or expired lease, or renews `holder`'s. Returns whether `holder` has it.
    pub async fn acquire_lease(&self, name: &str, holder: EngineId, ttl: Duration) -> Result<bool> {
        match &self.storage {
            Storage::Memory(memory) => Ok(memory.lock().lease(name, holder, millis(ttl))),
            Storage::Redis(redis) => redis.call(("lease", name, holder.0, millis(ttl))).await,
        }
    }

    /// Returns the character's position, from 1, or `None` if `capacity` others are waiting.
    ///
    /// One who is there already keeps their position, and gets the new payload. They drop out unless
    /// they poll again within `ttl`.
    pub async fn enqueue(
        &self,
        character: CharacterId,
        payload: Vec<u8>,
        ttl: Duration,
        capacity: usize,
    ) -> Result<Option<usize>> {
        let ttl = millis(ttl);
        match &self.storage {
            Storage::Memory(memory) => Ok(memory.lock().enqueue(character, payload, ttl, capacity)),
            Storage::Redis(redis) => {
                redis.call(("enqueue", character.0, payload, ttl, count(capacity))).await
            }
        }
    }

    /// Where the character is in the queue, from 1. Asking keeps it there for another `ttl`.
    pub async fn position(&self, character: CharacterId, ttl: Duration) -> Result<Option<usize>> {
        match &self.storage {
            Storage::Memory(memory) => Ok(memory.lock().position(character, millis(ttl))),
            Storage::Redis(redis) => redis.call(("position", character.0, millis(ttl))).await,
        }
    }

    /// Takes the character out of the queue, and ends its reservation.
    pub async fn withdraw(&self, character: CharacterId) -> Result<()> {
        match &self.storage {
            Storage::Memory(memory) => memory.lock().withdraw(character),
            Storage::Redis(redis) => redis.call::<()>(("withdraw", character.0)).await?,
        }
        Ok(())
    }

    /// Every reservation, and the first `head` of the queue.
    pub async fn snapshot(&self, head: usize) -> Result<QueueSnapshot> {
        let mut snapshot = match &self.storage {
            Storage::Memory(memory) => memory.lock().snapshot(head),
            Storage::Redis(redis) => {
                let (version, queued, head, reserved) =
                    redis.call(("snapshot", count(head), random_id())).await?;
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
    pub async fn reserve(&self, version: u64, held: &Payloads, ttl: Duration) -> Result<bool> {
        let ttl = millis(ttl);
        match &self.storage {
            Storage::Memory(memory) => Ok(memory.lock().reserve(version, held, ttl)),
            Storage::Redis(redis) => {
                let entries = Vec::from_iter(held.iter().map(|(id, bytes)| (id.0, bytes.clone())));
                redis.call(("reserve", version, random_id(), ttl, entries)).await
            }
        }
    }

    /// Adds `entries`, oldest first, to the log, and forgets all but its newest `kept`.
    pub async fn append_log(&self, entries: &[Vec<u8>], kept: usize) -> Result<()> {
        match &self.storage {
            Storage::Memory(memory) => memory.lock().append_log(entries, kept),
            Storage::Redis(redis) => redis.call::<()>(("append_log", count(kept), entries)).await?,
        }
        Ok(())
    }

    /// The log, newest first.
    pub async fn read_log(&self) -> Result<Vec<Vec<u8>>> {
        match &self.storage {
            Storage::Memory(memory) => Ok(memory.lock().read_log()),
            Storage::Redis(redis) => redis.call("read_log").await,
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
