//! Leases on roles that only one of a realm's processes may have.

use serde::Deserialize;

use crate::{
    Result, Store,
    database::{Lane, sql},
};

/// It has expired for whoever has seen it unchanged for long enough.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct RoleLease {
    pub holder: String,
    /// Counts its renewals.
    #[serde(rename = "beat")]
    pub heartbeat: u64,
}

impl Store {
    pub async fn role_lease(&self, role: &str) -> Result<Option<RoleLease>> {
        let query = sql("SELECT holder, beat FROM role_leases WHERE role = $1");
        Ok(self.database.read(query.bind(role)).await?.pop())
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
