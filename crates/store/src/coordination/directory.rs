//! Where the orchestrators of every realm on one Redis list their bus addresses, for discovery.

use std::{
    sync::{Arc, LazyLock},
    time::Duration,
};

use protocol::{EngineId, RealmId, Secret};
use redis::Script;

use super::connection::{RedisConnection, millis};
use crate::CoordinatorError;

const KEY: &str = "realmcast:orchestrators";

static SCRIPT: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("directory.lua")));

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OrchestratorListing {
    pub realm: RealmId,
    pub engine: EngineId,
    /// `HOST:PORT`.
    pub address: String,
}

/// The listings that one cluster secret can join. Clones share a connection.
#[derive(Clone)]
pub struct OrchestratorDirectory {
    connection: Arc<RedisConnection>,
    tag: String,
}

impl OrchestratorDirectory {
    pub async fn open(url: &str, secret: &Secret) -> Result<Self, CoordinatorError> {
        Ok(Self { connection: Arc::new(RedisConnection::open(url).await?), tag: secret.tag() })
    }

    /// Redis's `HOST:PORT`.
    pub fn server(&self) -> String {
        self.connection.server()
    }

    /// Adds a listing for `ttl`, and returns all that are there.
    pub async fn announce(
        &self,
        own: &OrchestratorListing,
        ttl: Duration,
    ) -> Result<Vec<OrchestratorListing>, CoordinatorError> {
        let entry = format!("{} {} {} {}", self.tag, own.realm, own.engine, own.address);
        self.read(self.connection.run(SCRIPT.key(KEY).arg(entry).arg(millis(ttl))).await)
    }

    /// Those that have not expired, in no order.
    pub async fn listings(&self) -> Result<Vec<OrchestratorListing>, CoordinatorError> {
        self.read(self.connection.run(&SCRIPT.key(KEY)).await)
    }

    fn read(
        &self,
        entries: Result<Vec<String>, CoordinatorError>,
    ) -> Result<Vec<OrchestratorListing>, CoordinatorError> {
        let listing = |entry: &String| {
            let mut parts = entry.strip_prefix(&self.tag)?.split_whitespace();
            Some(OrchestratorListing {
                realm: parts.next()?.parse().ok()?,
                engine: parts.next()?.parse().ok()?,
                address: parts.next()?.to_owned(),
            })
        };
        Ok(entries?.iter().filter_map(listing).collect())
    }
}
