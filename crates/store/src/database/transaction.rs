//! A turn on a connection.

use std::{sync::Arc, time::Duration};

use tokio::{runtime::Handle, sync::OwnedSemaphorePermit, time::timeout};

use super::{Address, Connection, Lane, Pool, Value, postgres, sqlite};
use crate::StoreError;

/// How long PostgreSQL may take over one statement while it answers other connections.
const STATEMENT: Duration = Duration::from_secs(15);
const SURVEYING_STATEMENT: Duration = Duration::from_secs(3600);

/// What a statement gave.
#[derive(Default)]
pub(super) struct Outcome {
    pub(super) rows: Vec<Vec<Value>>,
    pub(super) changed: u64,
}

/// Whether a statement is run for its rows or for its effect.
#[derive(Clone, Copy)]
pub(super) enum Wanted {
    Rows,
    Count,
    /// It has no arguments, and may be several statements.
    Nothing,
}

/// Dropping it rolls it back.
pub(crate) struct Transaction {
    address: Address,
    lane: Lane,
    pool: Arc<Pool>,
    connection: Option<Connection>,
    permits: Option<[OwnedSemaphorePermit; 2]>,
}

impl Transaction {
    pub(super) fn new(
        address: Address,
        lane: Lane,
        pool: Arc<Pool>,
        permits: [OwnedSemaphorePermit; 2],
    ) -> Self {
        let connection = pool.idle.lock().pop();
        Self { address, lane, pool, connection, permits: Some(permits) }
    }

    pub(super) fn is_postgres(&self) -> bool {
        matches!(self.address, Address::Postgres(_))
    }

    /// Makes a connection, unless one was idle.
    pub(super) async fn connect(&mut self) -> Result<(), StoreError> {
        if self.connection.is_none() {
            self.connection = Some(match &self.address {
                Address::Sqlite(options) => Connection::Sqlite(sqlite::connect(options).await?),
                Address::Postgres(options) => {
                    Connection::Postgres(postgres::connect(options).await?)
                }
            });
        }
        Ok(())
    }

    pub(super) async fn begin(&mut self) -> Result<(), StoreError> {
        let writes = matches!(self.lane, Lane::Saving | Lane::Writing | Lane::Leasing);
        let begin = match (self.is_postgres(), writes) {
            (true, true) => postgres::BEGIN_WRITING,
            (true, false) => postgres::BEGIN_READING,
            (false, true) => "BEGIN IMMEDIATE",
            (false, false) => "BEGIN",
        };
        if self.is_postgres() && self.connection.is_some() {
            if let Ok(Ok(())) = timeout(postgres::ANSWER, self.command(begin)).await {
                return Ok(());
            }
            // The server has restarted or moved since, so the other idle ones are dead too.
            self.connection = None;
            self.pool.idle.lock().clear();
        }
        self.connect().await?;
        self.command(begin).await
    }

    pub(crate) async fn commit(mut self) -> Result<(), StoreError> {
        self.command("COMMIT").await?;
        self.pool.idle.lock().extend(self.connection.take());
        Ok(())
    }

    async fn command(&mut self, text: &str) -> Result<(), StoreError> {
        self.execute(text.to_owned(), Vec::new(), Wanted::Nothing).await.map(drop)
    }

    pub(super) async fn execute(
        &mut self,
        text: String,
        arguments: Vec<Value>,
        wanted: Wanted,
    ) -> Result<Outcome, StoreError> {
        match (&mut self.connection, &self.address) {
            (Some(Connection::Sqlite(connection)), _) => {
                Box::pin(sqlite::execute(connection, text, arguments, wanted)).await
            }
            (Some(Connection::Postgres(connection)), Address::Postgres(options)) => {
                let limit =
                    if self.lane == Lane::Surveying { SURVEYING_STATEMENT } else { STATEMENT };
                let work = postgres::execute(connection, text, arguments, wanted);
                Box::pin(postgres::watch(options, limit, work)).await
            }
            _ => Err(sqlx::Error::PoolClosed.into()),
        }
    }
}

impl Drop for Transaction {
    fn drop(&mut self) {
        // PostgreSQL rolls back when its connection closes, which needs no answer from it. SQLite's
        // connection is kept, since a database in memory would go with it.
        if let Some(Connection::Sqlite(mut connection)) = self.connection.take()
            && let Ok(runtime) = Handle::try_current()
        {
            let pool = self.pool.clone();
            let permits = self.permits.take();
            runtime.spawn(async move {
                // This fails if SQLite has already rolled back, as it does when the disk is full.
                let rollback = "ROLLBACK".to_owned();
                drop(sqlite::execute(&mut connection, rollback, Vec::new(), Wanted::Count).await);
                pool.idle.lock().push(Connection::Sqlite(connection));
                drop(permits);
            });
        }
    }
}
