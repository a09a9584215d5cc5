//! One way to talk to either database: transactions, in lanes that do not wait for each other.

mod connection;
mod postgres;
mod query;
mod rows;
mod schema;
mod sqlite;
mod transaction;

use std::{path::Path, sync::Arc, time::Duration};

use connection::{Pool, SqlBackend, SqlConnection};
pub(crate) use query::{Batch, Query, sql};
pub(crate) use rows::{encode, flag, json, now, row, wrapping};
pub(crate) use schema::OpenMode;
use serde::de::DeserializeOwned;
use tokio::{sync::Semaphore, time::timeout};
pub(crate) use transaction::{Lane, Transaction};

use crate::{Result, StoreError};

/// How many of each [`Lane`], in its order, may run or queue for a pool at once. So on SQLite, which
/// has one writer, a lease renewal waits for one commit and one other change at most. Sign-ins and
/// audits read on connections of their own.
const SQLITE_LANE_LIMITS: [usize; 5] = [1, 1, 3, 1, 1];
const POSTGRES_LANE_LIMITS: [usize; 5] = [2, 3, 4, 1, 1];

pub(crate) struct Database {
    backend: SqlBackend,
    pub(crate) is_current: bool,
    lanes: [Arc<Semaphore>; 5],
    writers: Arc<Pool>,
    readers: Arc<Pool>,
}

impl Database {
    pub(crate) async fn open(url: &str, mode: OpenMode) -> Result<Self> {
        match url.split_once(':') {
            Some(("sqlite", _)) => Ok(Self::sqlite(Box::pin(sqlite::open(url, mode)).await?, mode)),
            Some(("postgres" | "postgresql", _)) => {
                let (options, is_current) = Box::pin(postgres::open(url, mode)).await?;
                Ok(Self {
                    backend: SqlBackend::Postgres(Arc::new(options)),
                    is_current,
                    lanes: POSTGRES_LANE_LIMITS.map(Semaphore::new).map(Arc::new),
                    writers: Pool::new(6, Vec::new()),
                    readers: Pool::new(5, Vec::new()),
                })
            }
            _ => Err(StoreError::UnknownUrl),
        }
    }

    /// Opens a SQLite file of this or an earlier version for reading, and leaves it as it is.
    pub(crate) async fn open_backup(path: &Path) -> Result<Self> {
        let opened = Box::pin(sqlite::open_backup(path)).await?;
        let backup = Self::sqlite(opened, OpenMode::Existing);
        let cause = match backup.check_integrity().await {
            Ok(()) => return Ok(backup),
            Err(StoreError::Corrupt(cause)) => cause,
            Err(other) => other.to_string(),
        };
        Err(StoreError::BadBackup { path: path.to_owned(), cause })
    }

    fn sqlite(opened: sqlite::OpenedSqlite, mode: OpenMode) -> Self {
        let writers = Pool::new(1, vec![SqlConnection::Sqlite(opened.connection)]);
        // Only a file has a write-ahead log, which lets readers and the writer work at once.
        let has_log = mode == OpenMode::Migrate && opened.options.get_filename().is_file();
        Self {
            backend: SqlBackend::Sqlite(Arc::new(opened.options)),
            is_current: opened.is_current,
            lanes: SQLITE_LANE_LIMITS.map(Semaphore::new).map(Arc::new),
            readers: if has_log { Pool::new(4, Vec::new()) } else { writers.clone() },
            writers,
        }
    }

    pub(crate) async fn begin(&self, lane: Lane) -> Result<Transaction> {
        let mut transaction = self.acquire(lane).await?;
        Box::pin(transaction.begin()).await?;
        Ok(transaction)
    }

    /// Runs one query that changes nothing.
    pub(crate) async fn read<R: DeserializeOwned>(&self, query: Query) -> Result<Vec<R>> {
        let mut transaction = self.begin(Lane::Reading).await?;
        let rows = transaction.all(query).await?;
        transaction.commit().await?;
        Ok(rows)
    }

    pub(crate) async fn read_one<R: DeserializeOwned>(&self, query: Query) -> Result<Option<R>> {
        Ok(self.read(query).await?.pop())
    }

    /// Makes one change.
    pub(crate) async fn write(&self, query: Query) -> Result<()> {
        self.write_in(Lane::Writing, query).await.map(drop)
    }

    /// Makes one change, and returns how many rows it changed.
    pub(crate) async fn write_in(&self, lane: Lane, query: Query) -> Result<u64> {
        let mut transaction = self.begin(lane).await?;
        let changed = transaction.run(query).await?;
        transaction.commit().await?;
        Ok(changed)
    }

    pub(crate) async fn has_table(&self, name: &str) -> Result<bool> {
        let sqlite = "SELECT 1 FROM sqlite_schema WHERE type = 'table' AND name = $1";
        let postgres = "SELECT 1 WHERE to_regclass($1) IS NOT NULL";
        let query = sql(if self.backend.is_postgres() { postgres } else { sqlite });
        Ok(self.read_one::<u64>(query.bind(name)).await?.is_some())
    }

    pub(crate) async fn check_integrity(&self) -> Result<()> {
        if self.backend.is_postgres() {
            return Ok(());
        }
        let result = self.read::<String>(sql("PRAGMA quick_check(1)")).await?.concat();
        // Its first line only names the schema.
        let cause = result.lines().last().unwrap_or_default();
        if result == "ok" { Ok(()) } else { Err(StoreError::Corrupt(cause.to_owned())) }
    }

    pub(crate) fn server(&self) -> Option<String> {
        let SqlBackend::Postgres(options) = &self.backend else { return None };
        Some(format!("{}:{}", options.get_host(), options.get_port()))
    }

    pub(crate) fn is_sqlite_file(&self) -> bool {
        matches!(&self.backend, SqlBackend::Sqlite(options) if options.get_filename().is_file())
    }

    /// Writes one snapshot of a SQLite file into the empty file at `path`.
    pub(crate) async fn copy_into(&self, path: &str) -> Result<()> {
        // SQLite refuses to do this within a transaction.
        let mut transaction = self.acquire(Lane::Scanning).await?;
        transaction.connect().await?;
        transaction.run(sql("VACUUM INTO $1").bind(path)).await.map(drop)
    }

    pub(crate) async fn close(&self) {
        // The last connection to close folds SQLite's log into the file.
        self.readers.close().await;
        self.writers.close().await;
    }

    async fn acquire(&self, lane: Lane) -> Result<Transaction> {
        let pool = if lane.writes() { &self.writers } else { &self.readers };
        // A queue for a server that is down must fail as soon as those ahead in it do.
        let fails_fast = self.backend.is_postgres() && lane != Lane::Scanning;
        let queue_timeout = Duration::from_secs(if fails_fast { 5 } else { 30 });
        let permits = async {
            let in_lane = self.lanes[lane as usize].clone().acquire_owned().await.ok()?;
            Some([in_lane, pool.permits.clone().acquire_owned().await.ok()?])
        };
        let permits = timeout(queue_timeout, permits).await.map_err(|_| StoreError::Busy)?;
        let permits = Some(permits.ok_or(sqlx::Error::PoolClosed)?);
        let connection = pool.idle.lock().pop();
        let backend = self.backend.clone();
        Ok(Transaction { backend, lane, pool: pool.clone(), connection, permits })
    }
}
