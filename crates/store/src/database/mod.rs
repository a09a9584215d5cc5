//! One way to talk to either database: transactions, in lanes that do not wait for each other.

mod connection;
mod postgres;
mod query;
mod rows;
mod schema;
mod sqlite;
mod transaction;

use std::{path::Path, sync::Arc, time::Duration};

use connection::{Backend, Connection, Pool};
pub(crate) use query::{Batch, Query, sql};
pub(crate) use rows::{encode, flag, json, row, wrapping};
pub(crate) use schema::OpenMode;
use serde::de::DeserializeOwned;
use tokio::{sync::Semaphore, time::timeout};
pub(crate) use transaction::{Lane, Transaction};

use crate::{Result, StoreError};

/// How many of each [`Lane`], in its order, may run or queue for a pool at once. With SQLite's one
/// writer, this keeps a commit or a lease from waiting behind more than one change of another lane.
const SQLITE_LANE_LIMITS: [usize; 5] = [1, 1, 3, 1, 1];
const POSTGRES_LANE_LIMITS: [usize; 5] = [2, 3, 4, 1, 1];

pub(crate) struct Database {
    backend: Backend,
    pub(crate) is_current: bool,
    lanes: [Arc<Semaphore>; 5],
    writers: Arc<Pool>,
    readers: Arc<Pool>,
}

impl Database {
    pub(crate) async fn open(url: &str, mode: OpenMode) -> Result<Self> {
        match url.split_once(':') {
            Some(("sqlite", _)) => {
                Ok(Self::from_sqlite(Box::pin(sqlite::open(url, mode)).await?, mode))
            }
            Some(("postgres" | "postgresql", _)) => {
                let (options, is_current) = Box::pin(postgres::open(url, mode)).await?;
                Ok(Self {
                    backend: Backend::Postgres(Arc::new(options)),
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
        let backup = Self::from_sqlite(opened, OpenMode::Existing);
        let cause = match backup.check_integrity().await {
            Ok(()) => return Ok(backup),
            Err(StoreError::Corrupt(cause)) => cause,
            Err(other) => other.to_string(),
        };
        Err(StoreError::BadBackup { path: path.to_owned(), cause })
    }

    fn from_sqlite(opened: sqlite::OpenedSqlite, mode: OpenMode) -> Self {
        let writers = Pool::new(1, vec![Connection::Sqlite(opened.connection)]);
        // Only a file has a write-ahead log, which lets readers and the writer work at once.
        let has_log = mode == OpenMode::Migrate && opened.options.get_filename().is_file();
        Self {
            backend: Backend::Sqlite(Arc::new(opened.options)),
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
        let rows = query.all(&mut transaction).await?;
        transaction.commit().await?;
        Ok(rows)
    }

    /// Makes one change.
    pub(crate) async fn write(&self, query: Query) -> Result<()> {
        self.write_in(Lane::Writing, query).await.map(drop)
    }

    /// Makes one change, and returns how many rows it changed.
    pub(crate) async fn write_in(&self, lane: Lane, query: Query) -> Result<u64> {
        let mut transaction = self.begin(lane).await?;
        let changed = query.run(&mut transaction).await?;
        transaction.commit().await?;
        Ok(changed)
    }

    pub(crate) async fn has_table(&self, name: &str) -> Result<bool> {
        let query = sql(match self.backend {
            Backend::Sqlite(_) => "SELECT 1 FROM sqlite_schema WHERE type = 'table' AND name = $1",
            Backend::Postgres(_) => "SELECT 1 WHERE to_regclass($1) IS NOT NULL",
        });
        Ok(!self.read::<u64>(query.bind(name)).await?.is_empty())
    }

    pub(crate) async fn check_integrity(&self) -> Result<()> {
        if self.backend.is_postgres() {
            return Ok(());
        }
        match self.read::<String>(sql("PRAGMA quick_check(1)")).await?.concat() {
            result if result == "ok" => Ok(()),
            // Its first line only names the schema.
            result => {
                Err(StoreError::Corrupt(result.lines().last().unwrap_or_default().to_owned()))
            }
        }
    }

    pub(crate) fn server(&self) -> Option<String> {
        match &self.backend {
            Backend::Postgres(options) => {
                Some(format!("{}:{}", options.get_host(), options.get_port()))
            }
            Backend::Sqlite(_) => None,
        }
    }

    pub(crate) fn is_sqlite_file(&self) -> bool {
        matches!(&self.backend, Backend::Sqlite(options) if options.get_filename().is_file())
    }

    /// Writes one snapshot of a SQLite file into the empty file at `path`.
    pub(crate) async fn copy_into(&self, path: &str) -> Result<()> {
        // SQLite refuses to do this within a transaction.
        let mut transaction = self.acquire(Lane::Scanning).await?;
        transaction.connect().await?;
        sql("VACUUM INTO $1").bind(path).run(&mut transaction).await.map(drop)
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
        let permits = permits.ok_or(sqlx::Error::PoolClosed)?;
        Ok(Transaction::new(self.backend.clone(), lane, pool.clone(), permits))
    }
}
