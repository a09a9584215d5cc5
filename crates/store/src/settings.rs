//! What an admin has chosen for the whole realm while it runs.

use crate::{Result, Store, database::sql};

impl Store {
    pub async fn setting(&self, name: &str) -> Result<Option<String>> {
        let query = sql("SELECT value FROM settings WHERE name = $1");
        Ok(self.database.read::<String>(query.bind(name)).await?.pop())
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
}
