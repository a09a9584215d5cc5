//! The shared state in Redis: calls to `coordinator.lua`.

use std::sync::LazyLock;

use protocol::{RealmId, Secret};
use redis::{FromRedisValue, Script, ToRedisArgs};

use super::connection::RedisConnection;
use crate::CoordinatorError;

/// In the order that the script takes them.
const KEYS: [&str; 9] =
    ["leases", "queue", "absences", "requests", "reservations", "places", "version", "notes", "id"];

static SCRIPT: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("coordinator.lua")));

pub(super) struct RedisBackend {
    connection: RedisConnection,
    keys: [String; KEYS.len()],
}

impl RedisBackend {
    pub(super) async fn open(
        url: &str,
        realm: RealmId,
        secret: &Secret,
    ) -> Result<Self, CoordinatorError> {
        // The braces put all of a realm's keys in one hash slot. The tag keeps a restored copy of it
        // apart, which has the same id and another secret.
        let keys = KEYS.map(|key| format!("realmcast:{{{realm}}}:{}:{key}", secret.tag()));
        Ok(Self { connection: RedisConnection::open(url).await?, keys })
    }

    /// Runs one of the script's operations. Tuples and lists in `arguments` are flattened.
    pub(super) async fn call<T: FromRedisValue>(
        &self,
        operation: &str,
        arguments: impl ToRedisArgs,
    ) -> Result<T, CoordinatorError> {
        let mut call = SCRIPT.prepare_invoke();
        call.key(&self.keys[..]).arg(operation).arg(arguments);
        self.connection.run(&call).await
    }
}
