//! A transaction, which has a pooled connection to itself.

use std::{sync::Arc, time::Duration};

use serde::de::DeserializeOwned;
use sqlx::ConnectOptions;
use tokio::{runtime::Handle, sync::OwnedSemaphorePermit, time::timeout};

use super::{
    connection::{Pool, SqlBackend, SqlConnection},
    postgres,
    query::Query,
    rows::decode,
};
use crate::Result;

/// How long PostgreSQL may take over one statement while it answers other connections.
const STATEMENT_TIMEOUT: Duration = Duration::from_secs(15);
const SCAN_TIMEOUT: Duration = Duration::from_secs(3600);

/// A class of work. Each has its own share of the connections, so that none starves another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Lane {
    /// The world's commits.
    Saving,
    /// Every other change.
    Writing,
    /// Short reads of one snapshot.
    Reading,
    /// Reads of one snapshot that take as long as the realm is large.
    Scanning,
    /// Changes to leases. A world loses its zones if these are late.
    Leasing,
}

impl Lane {
    pub(super) fn writes(self) -> bool {
        matches!(self, Self::Saving | Self::Writing | Self::Leasing)
    }
}

/// Dropping it rolls it back. Other modules add the methods for their own tables.
pub(crate) struct Transaction {
    pub(super) backend: SqlBackend,
    pub(super) lane: Lane,
    pub(super) pool: Arc<Pool>,
    pub(super) connection: Option<SqlConnection>,
    /// The lane's and the pool's.
    pub(super) permits: Option<[OwnedSemaphorePermit; 2]>,
}

impl Transaction {
    /// Makes a connection, unless one was idle.
    pub(super) async fn connect(&mut self) -> Result<()> {
        if self.connection.is_none() {
            self.connection = Some(match &self.backend {
                SqlBackend::Sqlite(options) => SqlConnection::Sqlite(options.connect().await?),
                SqlBackend::Postgres(options) => {
                    SqlConnection::Postgres(postgres::connect(options).await?)
                }
            });
        }
        Ok(())
    }

    pub(super) async fn begin(&mut self) -> Result<()> {
        let begin = match (self.backend.is_postgres(), self.lane.writes()) {
            (true, true) => postgres::BEGIN_WRITING,
            (true, false) => postgres::BEGIN_READING,
            (false, true) => "BEGIN IMMEDIATE",
            (false, false) => "BEGIN",
        };
        if self.backend.is_postgres() && self.connection.is_some() {
            if let Ok(Ok(())) = timeout(postgres::RESPONSE_TIMEOUT, self.command(begin)).await {
                return Ok(());
            }
            // The server has restarted or moved since, so the other idle ones are dead too.
            self.connection = None;
            self.pool.idle.lock().clear();
        }
        self.connect().await?;
        self.command(begin).await
    }

    pub(crate) async fn commit(mut self) -> Result<()> {
        self.command("COMMIT").await?;
        self.pool.idle.lock().extend(self.connection.take());
        Ok(())
    }

    async fn command(&mut self, text: &'static str) -> Result<()> {
        let connection = self.connection.as_mut().ok_or(sqlx::Error::PoolClosed)?;
        Box::pin(with_timeout(&self.backend, self.lane, connection.command(text))).await
    }

    /// Returns how many rows it changed.
    pub(crate) async fn run(&mut self, query: Query) -> Result<u64> {
        let Some(statement) = query.build(&self.backend) else { return Ok(0) };
        let connection = self.connection.as_mut().ok_or(sqlx::Error::PoolClosed)?;
        Box::pin(with_timeout(&self.backend, self.lane, connection.execute(statement))).await
    }

    pub(crate) async fn all<R: DeserializeOwned>(&mut self, query: Query) -> Result<Vec<R>> {
        let Some(statement) = query.build(&self.backend) else { return Ok(Vec::new()) };
        let connection = self.connection.as_mut().ok_or(sqlx::Error::PoolClosed)?;
        let rows = Box::pin(with_timeout(&self.backend, self.lane, connection.fetch(statement)));
        rows.await?.into_iter().map(decode).collect()
    }

    pub(crate) async fn first<R: DeserializeOwned>(&mut self, query: Query) -> Result<Option<R>> {
        Ok(self.all(query).await?.into_iter().next())
    }

    /// For a query that gives one number. With no row, that is 0.
    pub(crate) async fn number(&mut self, query: Query) -> Result<u64> {
        Ok(self.first(query).await?.unwrap_or(0))
    }
}

/// SQLite runs in this process, so only PostgreSQL can stop answering.
async fn with_timeout<T>(
    backend: &SqlBackend,
    lane: Lane,
    work: impl Future<Output = Result<T>>,
) -> Result<T> {
    let SqlBackend::Postgres(options) = backend else { return work.await };
    let limit = if lane == Lane::Scanning { SCAN_TIMEOUT } else { STATEMENT_TIMEOUT };
    postgres::while_alive(options, limit, work).await
}

impl Drop for Transaction {
    fn drop(&mut self) {
        // PostgreSQL rolls back when its connection closes, which needs no answer from it. SQLite's
        // connection is kept, since a database in memory would go with it.
        if let Some(mut connection @ SqlConnection::Sqlite(_)) = self.connection.take()
            && let Ok(runtime) = Handle::try_current()
        {
            let pool = self.pool.clone();
            let permits = self.permits.take();
            runtime.spawn(async move {
                // This fails if SQLite has already rolled back, as it does when the disk is full.
                drop(connection.command("ROLLBACK").await);
                pool.idle.lock().push(connection);
                drop(permits);
            });
        }
    }
}
