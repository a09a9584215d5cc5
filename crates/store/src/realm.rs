//! What belongs to the realm as a whole: its signing key, whose fingerprint is its id, the settings
//! that admins change while it runs, and its uptime.

use std::time::Duration;

use protocol::{SigningKey, random_bytes};

use crate::{Result, Store, StoreError, database::sql};

impl Store {
    /// `None` for a database that has no realm yet. It need not be migrated.
    pub async fn realm_key(&self) -> Result<Option<SigningKey>> {
        if !self.database.has_table("realm").await? {
            return Ok(None);
        }
        let stored: Option<String> = self.database.read_one(sql("SELECT seed FROM realm")).await?;
        let Some(stored) = stored else { return Ok(None) };
        let mut seed = [0; 32];
        hex::decode_to_slice(stored, &mut seed).map_err(|_| StoreError::Unreadable)?;
        Ok(Some(SigningKey::from_seed(&seed)))
    }

    /// Makes the key, unless there is one, and returns the stored one.
    pub async fn ensure_realm_key(&self) -> Result<SigningKey> {
        let insert = sql("INSERT INTO realm (id, seed) VALUES (1, $1) ON CONFLICT DO NOTHING");
        self.database.write(insert.bind(hex::encode(random_bytes::<32>()))).await?;
        self.realm_key().await?.ok_or(StoreError::Unreadable)
    }

    pub async fn setting(&self, name: &str) -> Result<Option<String>> {
        self.database.read_one(sql("SELECT value FROM settings WHERE name = $1").bind(name)).await
    }

    /// The names and values of the settings whose names begin with `prefix`.
    pub async fn settings_under(&self, prefix: &str) -> Result<Vec<(String, String)>> {
        let mut all: Vec<(String, String)> =
            self.database.read(sql("SELECT name, value FROM settings ORDER BY name")).await?;
        all.retain(|(name, _)| name.starts_with(prefix));
        Ok(all)
    }

    /// `None` removes the setting.
    pub async fn set_setting(&self, name: &str, value: Option<&str>) -> Result<()> {
        let upsert = "INSERT INTO settings (name, value) VALUES ($1, $2)
                      ON CONFLICT (name) DO UPDATE SET value = excluded.value";
        let change = match value {
            Some(value) => sql(upsert).bind(name).bind(value),
            None => sql("DELETE FROM settings WHERE name = $1").bind(name),
        };
        self.database.write(change).await
    }

    /// Records that the realm was up between two Unix times. A later call may extend the period.
    pub async fn record_uptime(&self, began: u64, ended: u64) -> Result<()> {
        let upsert = "INSERT INTO uptimes (began, ended) VALUES ($1, $2) ON CONFLICT (began)
                      DO UPDATE SET ended = excluded.ended WHERE uptimes.ended < excluded.ended";
        self.database.write(sql(upsert).bind(began).bind(ended)).await
    }

    /// The latest Unix time since which the realm has been up for `span` in all, as of `now`.
    /// Nobody can come back while it is down, so nothing expires then.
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
