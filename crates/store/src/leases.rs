//! Which world runs each zone.
//!
//! These are kept beside the characters and not in Redis, so that whichever world can save can
//! also keep its zones, and a Redis that restarts empty gives no zone to two worlds.

use protocol::EngineId;
use serde::Deserialize;

use crate::{
    Result, Store,
    database::{Lane, sql},
};

/// It has no time of expiry, so no clocks need to agree. It has expired for whoever has seen it
/// unchanged for long enough.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct ZoneLease {
    pub zone: String,
    /// `None` once it is released.
    pub holder: Option<EngineId>,
    /// Counts the times that it was taken, from 1.
    pub term: u64,
    /// Counts the renewals within the term.
    #[serde(rename = "beat")]
    pub heartbeat: u64,
}

impl Store {
    /// Renews each of `holder`'s leases, and returns everyone's, by zone.
    pub async fn renew_leases(&self, holder: EngineId) -> Result<Vec<ZoneLease>> {
        let mut transaction = self.database.begin(Lane::Leasing).await?;
        let renew = sql("UPDATE zone_leases SET beat = beat + 1 WHERE holder = $1");
        renew.bind(holder).run(&mut transaction).await?;
        let query = sql("SELECT zone, holder, term, beat FROM zone_leases ORDER BY zone");
        let leases = query.all(&mut transaction).await?;
        transaction.commit().await?;
        Ok(leases)
    }

    /// Takes the zone, but only if its lease is still exactly `seen`, or if it has none and none was
    /// seen. Returns the new term.
    pub async fn acquire_lease(
        &self,
        zone: &str,
        seen: Option<&ZoneLease>,
        holder: EngineId,
    ) -> Result<Option<u64>> {
        let mut transaction = self.database.begin(Lane::Leasing).await?;
        let take = match seen {
            None => {
                "INSERT INTO zone_leases (zone, holder, term, beat) VALUES ($1, $2, 1, 0)
                 ON CONFLICT DO NOTHING RETURNING term"
            }
            Some(seen) => {
                // Waiting for a world that froze as it renewed would hold up our own renewals.
                let query = sql("SELECT zone, holder, term, beat FROM zone_leases
                                 WHERE zone = $1 FOR NO KEY UPDATE SKIP LOCKED");
                let found: Option<ZoneLease> = query.bind(zone).first(&mut transaction).await?;
                if found.as_ref() != Some(seen) {
                    transaction.commit().await?;
                    return Ok(None);
                }
                "UPDATE zone_leases SET holder = $2, term = term + 1, beat = 0
                 WHERE zone = $1 RETURNING term"
            }
        };
        let term: Option<u64> = sql(take).bind(zone).bind(holder).first(&mut transaction).await?;
        transaction.commit().await?;
        Ok(term)
    }

    /// Lets another world take the zone at once, if `holder` still has it.
    pub async fn release_lease(&self, zone: &str, holder: EngineId) -> Result<()> {
        let release = sql("UPDATE zone_leases SET holder = NULL WHERE zone = $1 AND holder = $2");
        self.database.write_in(Lane::Leasing, release.bind(zone).bind(holder)).await.map(drop)
    }
}
