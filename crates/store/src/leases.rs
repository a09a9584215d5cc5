//! Which world runs each zone, and which process has each role that only one may have.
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
    pub heartbeat: u64,
}

/// It expires as a [`ZoneLease`] does.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct RoleLease {
    pub holder: String,
    /// Counts its renewals.
    pub heartbeat: u64,
}

impl Store {
    /// Renews each of `holder`'s leases, and returns everyone's, by zone.
    pub async fn renew_leases(&self, holder: EngineId) -> Result<Vec<ZoneLease>> {
        let mut transaction = self.database.begin(Lane::Leasing).await?;
        let renew = sql("UPDATE zone_leases SET beat = beat + 1 WHERE holder = $1");
        transaction.run(renew.bind(holder)).await?;
        let query = sql("SELECT zone, holder, term, beat FROM zone_leases ORDER BY zone");
        let leases = transaction.all(query).await?;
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
                let found: Option<ZoneLease> = transaction.first(query.bind(zone)).await?;
                if found.as_ref() != Some(seen) {
                    transaction.commit().await?;
                    return Ok(None);
                }
                "UPDATE zone_leases SET holder = $2, term = term + 1, beat = 0
                 WHERE zone = $1 RETURNING term"
            }
        };
        let term: Option<u64> = transaction.first(sql(take).bind(zone).bind(holder)).await?;
        transaction.commit().await?;
        Ok(term)
    }

    /// Lets another world take the zone at once, if `holder` still has it.
    pub async fn release_lease(&self, zone: &str, holder: EngineId) -> Result<()> {
        let release = sql("UPDATE zone_leases SET holder = NULL WHERE zone = $1 AND holder = $2");
        self.database.write_in(Lane::Leasing, release.bind(zone).bind(holder)).await.map(drop)
    }

    pub async fn role_lease(&self, role: &str) -> Result<Option<RoleLease>> {
        let query = sql("SELECT holder, beat FROM role_leases WHERE role = $1");
        self.database.read_one(query.bind(role)).await
    }

    /// Takes or renews a lease that is free, is `holder`'s, or is still exactly `expired`. Says
    /// whether `holder` has it now.
    pub async fn acquire_role_lease(
        &self,
        role: &str,
        holder: &str,
        expired: Option<&RoleLease>,
    ) -> Result<bool> {
        let upsert = "INSERT INTO role_leases (role, holder, beat) VALUES ($1, $2, 0)
                      ON CONFLICT (role) DO UPDATE SET holder = $2, beat = role_leases.beat + 1
                      WHERE role_leases.holder = $2
                         OR (role_leases.holder = $3 AND role_leases.beat = CAST($4 AS BIGINT))";
        let upsert = sql(upsert).bind(role).bind(holder);
        let upsert = upsert.bind(expired.map(|lease| lease.holder.as_str()));
        let upsert = upsert.bind(expired.map(|lease| lease.heartbeat));
        Ok(self.database.write_in(Lane::Leasing, upsert).await? > 0)
    }

    pub async fn release_role_lease(&self, role: &str, holder: &str) -> Result<()> {
        let delete = sql("DELETE FROM role_leases WHERE role = $1 AND holder = $2");
        self.database.write(delete.bind(role).bind(holder)).await
    }
}
