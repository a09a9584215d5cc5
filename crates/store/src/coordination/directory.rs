//! Where the orchestrators of every realm on one Redis list their bus addresses, for discovery.

use std::{sync::Arc, time::Duration};

use protocol::{EngineId, RealmId, Secret};

use super::redis_script::{RedisScript, Result, millis};

const KEY: &str = "realmcast:orchestrators";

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
    redis: Arc<RedisScript>,
    tag: String,
}

impl OrchestratorDirectory {
    pub async fn open(url: &str, secret: &Secret) -> Result<Self> {
        let redis = RedisScript::open(url, include_str!("directory.lua"), vec![KEY.into()]).await?;
        Ok(Self { redis: Arc::new(redis), tag: secret.tag() })
    }

    /// Redis's `HOST:PORT`.
    pub fn server(&self) -> String {
        self.redis.server()
    }

    /// Adds a listing for `ttl`, and returns all that are there.
    pub async fn announce(
        &self,
        own: &OrchestratorListing,
        ttl: Duration,
    ) -> Result<Vec<OrchestratorListing>> {
        let entry = format!("{} {} {} {}", self.tag, own.realm, own.engine, own.address);
        Ok(self.parse(self.redis.call((entry, millis(ttl))).await?))
    }

    /// Those that have not expired, in no order.
    pub async fn listings(&self) -> Result<Vec<OrchestratorListing>> {
        Ok(self.parse(self.redis.call(None::<u64>).await?))
    }

    fn parse(&self, entries: Vec<String>) -> Vec<OrchestratorListing> {
        let listing = |entry: &String| {
            let mut parts = entry.strip_prefix(&self.tag)?.split_whitespace();
            Some(OrchestratorListing {
                realm: parts.next()?.parse().ok()?,
                engine: parts.next()?.parse().ok()?,
                address: parts.next()?.to_owned(),
            })
        };
        entries.iter().filter_map(listing).collect()
    }
}
