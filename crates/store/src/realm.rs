//! The realm's signing key, whose fingerprint is its id.

use protocol::{SigningKey, random_bytes};

use crate::{Result, Store, StoreError, database::sql};

impl Store {
    /// `None` for a database that has no realm yet. It need not be migrated.
    pub async fn realm_key(&self) -> Result<Option<SigningKey>> {
        if !self.database.has_table("realm").await? {
            return Ok(None);
        }
        let stored: Vec<String> = self.database.read(sql("SELECT seed FROM realm")).await?;
        let Some(stored) = stored.first() else { return Ok(None) };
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
}
