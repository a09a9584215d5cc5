//! A transaction, which has a pooled connection to itself.

use std::{sync::Arc, time::Duration};

use tokio::{runtime::Handle, sync::OwnedSemaphorePermit, time::timeout};

use super::{
    connection::{Backend, Connection, Pool, Statement},
    postgres,
    rows::ResultSet,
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

/// Dropping it rolls it back.
pub(crate) struct Transaction {
    backend: Backend,
    lane: Lane,
    pool: Arc<Pool>,
    connection: Option<Connection>,
    permits: Option<[OwnedSemaphorePermit; 2]>,
}

impl Transaction {
    pub(super) fn new(
        backend: Backend,
        lane: Lane,
        pool: Arc<Pool>,
        permits: [OwnedSemaphorePermit; 2],
    ) -> Self {
        let connection = pool.idle.lock().pop();
        Self { backend, lane, pool, connection, permits: Some(permits) }
    }

    pub(super) fn is_postgres(&self) -> bool {
        self.backend.is_postgres()
    }

    /// Makes a connection, unless one was idle.
    pub(super) async fn connect(&mut self) -> Result<()> {
        if self.connection.is_none() {
            self.connection = Some(self.backend.connect().await?);
        }
        Ok(())
    }

    pub(super) async fn begin(&mut self) -> Result<()> {
        let begin = match (self.is_postgres(), self.lane.writes()) {
            (true, true) => postgres::BEGIN_WRITING,
            (true, false) => postgres::BEGIN_READING,
            (false, true) => "BEGIN IMMEDIATE",
            (false, false) => "BEGIN",
        };
        if self.is_postgres() && self.connection.is_some() {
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

    pub(super) async fn execute(&mut self, statement: Statement) -> Result<u64> {
        let connection = self.connection.as_mut().ok_or(sqlx::Error::PoolClosed)?;
        Box::pin(with_timeout(&self.backend, self.lane, connection.execute(statement))).await
    }

    pub(super) async fn fetch(&mut self, statement: Statement) -> Result<ResultSet> {
        let connection = self.connection.as_mut().ok_or(sqlx::Error::PoolClosed)?;
        Box::pin(with_timeout(&self.backend, self.lane, connection.fetch(statement))).await
    }
}

/// SQLite runs in this process, so only PostgreSQL can stop answering.
async fn with_timeout<T>(
    backend: &Backend,
    lane: Lane,
    work: impl Future<Output = Result<T>>,
) -> Result<T> {
    let Backend::Postgres(options) = backend else { return work.await };
    let limit = if lane == Lane::Scanning { SCAN_TIMEOUT } else { STATEMENT_TIMEOUT };
    postgres::while_alive(options, limit, work).await
}

impl Drop for Transaction {
    fn drop(&mut self) {
        // PostgreSQL rolls back when its connection closes, which needs no answer from it. SQLite's
        // connection is kept, since a database in memory would go with it.
        if let Some(mut connection @ Connection::Sqlite(_)) = self.connection.take()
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
