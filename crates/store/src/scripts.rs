//! What scripts keep across restarts.

use std::collections::BTreeMap;

use protocol::limits::SCRIPT_STORE_BYTES;

use crate::{
    Store, StoreError,
    database::{Lane, Value, sql},
};

impl Store {
    pub async fn script_entries(
        &self,
        script: &str,
    ) -> Result<BTreeMap<String, String>, StoreError> {
        let query = sql("SELECT entries FROM script_stores WHERE script = $1");
        parse(self.database.read::<String>(query.bind(script)).await?.pop())
    }

    /// Makes all of the changes, or none if the script would then hold too much. `None` removes an
    /// entry, and those that are not named stay.
    pub async fn save_script_entries(
        &self,
        script: &str,
        changes: &BTreeMap<String, Option<String>>,
    ) -> Result<(), StoreError> {
        let mut transaction = self.database.begin(Lane::Writing).await?;
        let insert = sql("INSERT INTO script_stores (script, entries) VALUES ($1, '{}')
                          ON CONFLICT DO NOTHING");
        insert.bind(script).run(&mut transaction).await?;
        // The same script may be saving on another engine.
        let lock = sql("SELECT entries FROM script_stores WHERE script = $1 FOR NO KEY UPDATE");
        let stored: Option<String> = lock.bind(script).first(&mut transaction).await?;
        let mut entries = parse(stored)?;
        for (key, value) in changes {
            match value {
                Some(value) => entries.insert(key.clone(), value.clone()),
                None => entries.remove(key),
            };
        }
        let bytes: usize = entries.iter().map(|(key, value)| key.len() + value.len()).sum();
        if bytes > SCRIPT_STORE_BYTES {
            return Err(StoreError::ScriptStoreFull);
        }
        let update = sql("UPDATE script_stores SET entries = $2 WHERE script = $1");
        update.bind(script).bind(Value::json(&entries)).run(&mut transaction).await?;
        transaction.commit().await
    }
}

fn parse(stored: Option<String>) -> Result<BTreeMap<String, String>, StoreError> {
    serde_json::from_str(stored.as_deref().unwrap_or("{}")).map_err(|_| StoreError::Unreadable)
}
