//! The realm's lasting data, in SQLite or PostgreSQL, behind a small interface, and the [`Board`]
//! on which orchestrators share what need not last, in memory or Redis.
//!
//! No SQL leaves this crate, and no game rule enters it. Each query is written once, in the SQL that
//! the two databases share, and only `database` knows which of them it talks to.

mod accounts;
mod audit;
mod backup;
mod board;
mod characters;
mod company;
mod database;
mod deletion;
mod error;
mod leases;
mod masters;
mod packs;
mod receipts;
mod saves;
mod scores;
mod scripts;
mod settings;
mod sightings;
mod stays;

use std::{sync::Arc, time::SystemTime};

pub use accounts::{Account, AccountId, Credentials};
pub use audit::Audit;
pub use board::{Board, Ledger};
pub use characters::{NewCharacter, Owned};
pub use company::{GuildId, Standing, StoredGuild};
pub use error::{BoardError, StoreError};
pub use leases::ZoneLease;
pub use masters::{LoggedAct, Report, Sanction};
use protocol::PublicKey;
pub use receipts::Receipt;
pub use saves::{Change, Claimed, Committed, Progress, Reason, Save, Totals, Whereabouts, Write};
pub use scores::Feat;

use crate::{
    database::{Database, Lane, sql},
    sightings::Sightings,
};

/// A handle to the database. Clones share its connections.
#[derive(Clone)]
pub struct Store {
    database: Arc<Database>,
    sightings: Arc<Sightings>,
}

impl Store {
    /// Opens the database at a `sqlite:` or `postgres://` URL, and migrates it as needed.
    ///
    /// A SQLite file is created if it is missing. A PostgreSQL database must exist.
    pub async fn open(url: &str) -> Result<Self, StoreError> {
        Ok(Self { database: Arc::new(Database::open(url).await?), sightings: Arc::default() })
    }

    /// Lets worlds honour what `key` signs.
    pub async fn trust(&self, key: PublicKey) -> Result<(), StoreError> {
        let insert = "INSERT INTO signing_keys (public_key, created_at) VALUES ($1, $2)
                      ON CONFLICT DO NOTHING";
        self.database.write(sql(insert).bind(hex::encode(key.0)).bind(now())).await
    }

    pub async fn trusts(&self, key: PublicKey) -> Result<bool, StoreError> {
        let query = sql("SELECT 1 FROM signing_keys WHERE public_key = $1");
        Ok(!self.database.read::<u64>(query.bind(hex::encode(key.0))).await?.is_empty())
    }

    /// Waits for work in progress, and closes the database.
    pub async fn close(&self) {
        self.store_sightings().await;
        self.database.close().await;
    }

    /// Makes SQLite act as if its disk were full at `pages`, or at its present size if that is more.
    #[doc(hidden)]
    pub async fn limit_pages(&self, pages: u32) -> Result<(), StoreError> {
        let mut transaction = self.database.begin(Lane::Saving).await?;
        sql(format!("PRAGMA max_page_count = {pages}")).run(&mut transaction).await?;
        transaction.commit().await
    }
}

fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_secs())
}

/// Drawn at random, so that no two processes need to agree on a counter. It fits a signed SQL
/// integer with room to count on from it.
fn random_id() -> u64 {
    u64::from_le_bytes(protocol::random_bytes()) >> 2
}
