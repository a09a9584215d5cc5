//! The realm's lasting data, behind a small interface.
//!
//! No SQL leaves this crate, and no game rule enters it.

mod accounts;
mod saves;

use std::{str::FromStr, time::Duration};

pub use accounts::{NewCharacter, Owned};
use protocol::PublicKey;
pub use saves::{Claimed, Committed, Save, Whereabouts};
use sqlx::{
    SqlitePool,
    migrate::MigrateError,
    sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions},
};

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("only SQLite is supported; write the URL as sqlite:PATH")]
    NotSqlite,
    #[error("it was made by a newer Realmcast, and is left untouched")]
    Newer,
    #[error("{0}")]
    Migration(MigrateError),
    #[error("{0}")]
    Sql(sqlx::Error),
}

impl From<sqlx::Error> for StoreError {
    fn from(error: sqlx::Error) -> Self {
        Self::Sql(error)
    }
}

/// A handle to the database. Clones share its connections.
#[derive(Clone)]
pub struct Store {
    pool: SqlitePool,
}

impl Store {
    /// Opens the database, creating and migrating it as needed.
    pub async fn open(url: &str) -> Result<Self, StoreError> {
        if !url.starts_with("sqlite:") {
            return Err(StoreError::NotSqlite);
        }
        let options = SqliteConnectOptions::from_str(url)?
            .create_if_missing(true)
            .journal_mode(SqliteJournalMode::Wal)
            .busy_timeout(Duration::from_secs(5));
        // SQLite has one writer at a time, and waiting for the pool is fairer than for its lock.
        let pool = SqlitePoolOptions::new()
            .max_connections(1)
            .idle_timeout(None)
            .max_lifetime(None)
            .connect_with(options)
            .await?;
        sqlx::migrate!("../../migrations/sqlite").run(&pool).await.map_err(
            |error| match error {
                MigrateError::VersionMissing(_) => StoreError::Newer,
                error => StoreError::Migration(error),
            },
        )?;
        Ok(Self { pool })
    }

    /// Lets worlds honour what `key` signs.
    pub async fn trust(&self, key: PublicKey) -> Result<(), StoreError> {
        sqlx::query("INSERT INTO signing_keys (public_key) VALUES ($1)")
            .bind(&key.0[..])
            .execute(&self.pool)
            .await?;
        Ok(())
    }

    pub async fn trusts(&self, key: PublicKey) -> Result<bool, StoreError> {
        let query =
            sqlx::query("SELECT 1 FROM signing_keys WHERE public_key = $1").bind(&key.0[..]);
        Ok(query.fetch_optional(&self.pool).await?.is_some())
    }

    /// Waits for work in progress, and closes the database.
    pub async fn close(&self) {
        self.pool.close().await;
    }
}
