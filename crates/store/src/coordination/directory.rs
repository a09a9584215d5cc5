//! Where the orchestrators of every realm on one Redis list their bus addresses, for discovery.

use std::{
    sync::{Arc, LazyLock},
    time::Duration,
};

use protocol::{EngineId, RealmId, Secret};
use redis::Script;

use super::connection::{RedisConnection, millis};
use crate::BoardError;

const KEY: &str = "realmcast:orchestrators";

static SCRIPT: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("directory.lua")));

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Listing {
    pub realm: RealmId,
    pub engine: EngineId,
    /// `HOST:PORT`.
    pub address: String,
}

/// The listings that one cluster secret can join. Clones share a connection.
#[derive(Clone)]
pub struct Directory {
    connection: Arc<RedisConnection>,
    tag: String,
}

impl Directory {
    pub async fn open(url: &str, secret: &Secret) -> Result<Self, BoardError> {
        Ok(Self { connection: Arc::new(RedisConnection::open(url).await?), tag: secret.tag() })
    }

    /// Redis's `HOST:PORT`.
    pub fn server(&self) -> String {
        self.connection.server()
    }

    /// Adds a listing for `ttl`, and returns all that are there.
    pub async fn announce(&self, own: &Listing, ttl: Duration) -> Result<Vec<Listing>, BoardError> {
        let entry = format!("{} {} {} {}", self.tag, own.realm, own.engine, own.address);
        self.read(self.connection.run(SCRIPT.key(KEY).arg(entry).arg(millis(ttl))).await)
    }

    /// Those that have not expired, in no order.
    pub async fn listings(&self) -> Result<Vec<Listing>, BoardError> {
        self.read(self.connection.run(&SCRIPT.key(KEY)).await)
    }

    fn read(&self, entries: Result<Vec<String>, BoardError>) -> Result<Vec<Listing>, BoardError> {
        let listing = |entry: &String| {
            let mut parts = entry.strip_prefix(&self.tag)?.split_whitespace();
            Some(Listing {
                realm: parts.next()?.parse().ok()?,
                engine: parts.next()?.parse().ok()?,
                address: parts.next()?.to_owned(),
            })
        };
        Ok(entries?.iter().filter_map(listing).collect())
    }
}
