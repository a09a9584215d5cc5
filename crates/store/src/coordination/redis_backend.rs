//! The shared state in Redis: calls to `coordinator.lua`.

use std::sync::LazyLock;

use protocol::{CharacterId, EngineId, RealmId, Secret};
use redis::{FromRedisValue, Script, ScriptInvocation};

use super::{QueueSnapshot, connection::RedisConnection};
use crate::{BoardError, ids::random_id};

/// In the order that the script takes them.
const KEYS: [&str; 9] =
    ["leases", "queue", "absences", "requests", "reservations", "places", "version", "notes", "id"];

static SCRIPT: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("coordinator.lua")));

type Entries = Vec<(u64, Vec<u8>)>;

pub(super) struct RedisBackend {
    connection: RedisConnection,
    keys: [String; KEYS.len()],
}

impl RedisBackend {
    pub(super) async fn open(
        url: &str,
        realm: RealmId,
        secret: &Secret,
    ) -> Result<Self, BoardError> {
        // The braces put all of a realm's keys in one hash slot. The tag keeps a restored copy of it
        // apart, which has the same id and another secret.
        let keys = KEYS.map(|key| format!("realmcast:{{{realm}}}:{}:{key}", secret.tag()));
        let backend = Self { connection: RedisConnection::open(url).await?, keys };
        // This also shows that the server lets us run the script, and write.
        backend.snapshot(0).await?;
        Ok(backend)
    }

    pub(super) async fn identify(&self, id: u64, overwrite: bool) -> Result<u64, BoardError> {
        self.run(self.operation("identify").arg(id).arg(u8::from(overwrite))).await
    }

    pub(super) async fn lease(
        &self,
        name: &str,
        holder: EngineId,
        ttl: u64,
    ) -> Result<bool, BoardError> {
        self.run(self.operation("lease").arg(name).arg(holder.0).arg(ttl)).await
    }

    pub(super) async fn release(&self, name: &str, holder: EngineId) -> Result<(), BoardError> {
        self.run(self.operation("release").arg(name).arg(holder.0)).await
    }

    pub(super) async fn enqueue(
        &self,
        character: CharacterId,
        payload: &[u8],
        idle_timeout: u64,
        capacity: usize,
    ) -> Result<Option<usize>, BoardError> {
        let mut call = self.operation("enqueue");
        call.arg(character.0).arg(payload).arg(idle_timeout).arg(count(capacity));
        self.run(&call).await
    }

    pub(super) async fn position(
        &self,
        character: CharacterId,
        idle_timeout: u64,
    ) -> Result<Option<usize>, BoardError> {
        self.run(self.operation("position").arg(character.0).arg(idle_timeout)).await
    }

    pub(super) async fn withdraw(&self, character: CharacterId) -> Result<(), BoardError> {
        self.run(self.operation("withdraw").arg(character.0)).await
    }

    pub(super) async fn snapshot(&self, head: usize) -> Result<QueueSnapshot, BoardError> {
        let (version, queued, head, reservations): (u64, usize, Entries, Entries) =
            self.run(self.operation("snapshot").arg(count(head)).arg(random_id())).await?;
        Ok(QueueSnapshot { version, queued, head: typed(head), reservations: typed(reservations) })
    }

    pub(super) async fn reserve(
        &self,
        version: u64,
        reservations: &[(CharacterId, Vec<u8>)],
        ttl: u64,
    ) -> Result<bool, BoardError> {
        let mut call = self.operation("reserve");
        call.arg(version).arg(random_id()).arg(ttl);
        for (character, payload) in reservations {
            call.arg(character.0).arg(payload.as_slice());
        }
        self.run(&call).await
    }

    pub(super) async fn append_log(
        &self,
        entries: &[Vec<u8>],
        kept: usize,
    ) -> Result<(), BoardError> {
        let mut call = self.operation("append_log");
        call.arg(count(kept));
        for entry in entries {
            call.arg(entry.as_slice());
        }
        self.run(&call).await
    }

    pub(super) async fn read_log(&self) -> Result<Vec<Vec<u8>>, BoardError> {
        self.run(&self.operation("read_log")).await
    }

    fn operation(&self, name: &str) -> ScriptInvocation<'static> {
        let script: &'static Script = &SCRIPT;
        let mut call = script.prepare_invoke();
        call.key(&self.keys[..]).arg(name);
        call
    }

    async fn run<T: FromRedisValue>(&self, call: &ScriptInvocation<'_>) -> Result<T, BoardError> {
        self.connection.run(call).await
    }
}

/// Small enough for Lua's numbers to hold exactly.
fn count(number: usize) -> u32 {
    number.try_into().unwrap_or(u32::MAX)
}

fn typed(entries: Entries) -> Vec<(CharacterId, Vec<u8>)> {
    entries.into_iter().map(|(id, payload)| (CharacterId(id), payload)).collect()
}
