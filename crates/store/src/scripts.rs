//! What scripts keep across restarts.

use std::collections::BTreeMap;

use protocol::{limits::SCRIPT_STORE_BYTES, script::StoreWrites};

use crate::{
    Result, Store, StoreError,
    database::{Lane, Transaction, json, sql},
};

impl Store {
    pub async fn script_entries(&self, script: &str) -> Result<BTreeMap<String, String>> {
        let query = sql("SELECT entries FROM script_stores WHERE script = $1");
        parse(self.database.read_one(query.bind(script)).await?)
    }

    /// Makes all of the changes, or none if the script would then hold too much. `None` removes an
    /// entry, and those that are not named stay.
    pub async fn save_script_entries(&self, script: &str, changes: &StoreWrites) -> Result<()> {
        let mut transaction = self.database.begin(Lane::Writing).await?;
        if transaction.update_script(script, changes).await? > SCRIPT_STORE_BYTES {
            return Err(StoreError::ScriptStoreFull);
        }
        transaction.commit().await
    }
}

impl Transaction {
    /// Returns the bytes that the script then holds.
    pub(crate) async fn update_script(
        &mut self,
        script: &str,
        changes: &StoreWrites,
    ) -> Result<usize> {
        let insert = sql("INSERT INTO script_stores (script, entries) VALUES ($1, '{}')
                          ON CONFLICT DO NOTHING");
        self.run(insert.bind(script)).await?;
        // The same script may be saving on another engine.
        let lock = sql("SELECT entries FROM script_stores WHERE script = $1 FOR NO KEY UPDATE");
        let mut entries = parse(self.first(lock.bind(script)).await?)?;
        for (key, value) in changes {
            match value {
                Some(value) => entries.insert(key.clone(), value.clone()),
                None => entries.remove(key),
            };
        }
        let update = sql("UPDATE script_stores SET entries = $2 WHERE script = $1");
        self.run(update.bind(script).bind(json(&entries))).await?;
        Ok(entries.iter().map(|(key, value)| key.len() + value.len()).sum())
    }
}

fn parse(stored: Option<String>) -> Result<BTreeMap<String, String>> {
    serde_json::from_str(stored.as_deref().unwrap_or("{}")).map_err(|_| StoreError::Unreadable)
}
