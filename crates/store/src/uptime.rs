//! When the realm has been up. Nobody can come back while it is down, so nothing expires then.

use std::time::Duration;

use crate::{Result, Store, database::sql};

impl Store {
    /// Records that the realm was up between two Unix times. A later call may extend the period.
    pub async fn record_uptime(&self, began: u64, ended: u64) -> Result<()> {
        let upsert = "INSERT INTO uptimes (began, ended) VALUES ($1, $2) ON CONFLICT (began)
                      DO UPDATE SET ended = excluded.ended WHERE uptimes.ended < excluded.ended";
        self.database.write(sql(upsert).bind(began).bind(ended)).await
    }

    /// The latest Unix time since which the realm has been up for `span` in all, as of `now`.
    pub async fn up_since(&self, span: Duration, now: u64) -> Result<Option<u64>> {
        let query = sql("SELECT began, ended FROM uptimes ORDER BY ended DESC");
        let periods: Vec<(u64, u64)> = self.database.read(query).await?;
        let mut wanted = span.as_secs();
        // Several orchestrators' periods overlap, and each second counts once.
        let mut counted_from = now;
        for (began, ended) in periods {
            let ended = ended.min(counted_from);
            let length = ended.saturating_sub(began);
            if length >= wanted {
                return Ok(Some(ended - wanted));
            }
            wanted -= length;
            counted_from = counted_from.min(began);
        }
        Ok(None)
    }
}
