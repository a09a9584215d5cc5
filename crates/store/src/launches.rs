//! The machines that a scaler has started, for whichever orchestrator leads next.

use serde::{Deserialize, Serialize};

use crate::{Result, Store, database::sql};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LaunchPhase {
    Starting,
    /// Its node has reported, and may have stopped reporting since.
    Seen,
    Stopping,
    /// Its node may still report for a moment.
    Stopped,
}

impl LaunchPhase {
    pub fn is_running(self) -> bool {
        matches!(self, Self::Starting | Self::Seen)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Launch {
    pub phase: LaunchPhase,
    pub since_unix_seconds: u64,
}

impl Store {
    /// Each with its node's name.
    pub async fn launches(&self) -> Result<Vec<(String, Launch)>> {
        let rows: Vec<(String, LaunchPhase, u64)> =
            self.database.read(sql("SELECT name, phase, since FROM launches")).await?;
        let launch = |(name, phase, since)| (name, Launch { phase, since_unix_seconds: since });
        Ok(rows.into_iter().map(launch).collect())
    }

    /// `None` forgets it.
    pub async fn set_launch(&self, name: &str, launch: Option<Launch>) -> Result<()> {
        let upsert = "INSERT INTO launches (name, phase, since) VALUES ($1, $2, $3)
                      ON CONFLICT (name) DO UPDATE SET phase = $2, since = $3";
        let change = match launch {
            Some(new) => sql(upsert).bind(name).bind(new.phase).bind(new.since_unix_seconds),
            None => sql("DELETE FROM launches WHERE name = $1").bind(name),
        };
        self.database.write(change).await
    }
}
