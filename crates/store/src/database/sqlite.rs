//! What is particular to SQLite.

use std::{fs, path::Path, str::FromStr, time::Duration};

use serde_json::Value;
use sqlx::{
    ConnectOptions, Connection as _, Row, SqliteConnection, TypeInfo, ValueRef,
    migrate::Migrator,
    sqlite::{SqliteConnectOptions, SqliteJournalMode, SqliteRow, SqliteSynchronous},
};
use tokio::time::{Instant, sleep};

use super::{
    rows::integer,
    schema::{APPLIED_MIGRATIONS, OpenMode, is_current},
};
use crate::{Result, StoreError};

static MIGRATOR: Migrator = sqlx::migrate!("../../migrations/sqlite");

/// The code of "database is locked".
const BUSY: &str = "5";

/// How long to wait for another process that is writing.
const BUSY_TIMEOUT: Duration = Duration::from_secs(5);

pub(super) struct OpenedSqlite {
    pub(super) options: SqliteConnectOptions,
    pub(super) connection: SqliteConnection,
    pub(super) is_current: bool,
}

pub(super) async fn open(url: &str, mode: OpenMode) -> Result<OpenedSqlite> {
    let options = SqliteConnectOptions::from_str(url).map_err(|_| StoreError::UnknownUrl)?;
    if mode == OpenMode::Existing {
        return open_existing(options).await;
    }
    // Whatever keeps the version from being read is either repaired or reported by opening the file.
    let applied = applied_migrations(options.get_filename()).await.unwrap_or_default();
    let is_current = is_current(&MIGRATOR, &applied)?;

    let options = options
        .create_if_missing(true)
        .journal_mode(SqliteJournalMode::Wal)
        .synchronous(SqliteSynchronous::Full)
        .busy_timeout(BUSY_TIMEOUT)
        // 8 MiB for each connection. The system caches the rest, and can take that memory back.
        .pragma("cache_size", "-8192")
        // Each commit rewrites many of the same pages, so fewer checkpoints copy less in all.
        .pragma("wal_autocheckpoint", "4000")
        // The log grows during an audit or a backup. This gives the space back.
        .pragma("journal_size_limit", "67108864")
        .disable_statement_logging();
    let mut connection = connect_first(&options).await?;
    if !is_current {
        // The lock keeps two processes that start together from both migrating.
        let mut transaction = connection.begin_with("BEGIN IMMEDIATE").await?;
        MIGRATOR.run_direct(None, &mut *transaction, false).await?;
        transaction.commit().await?;
    }
    Ok(OpenedSqlite { options, connection, is_current: true })
}

async fn open_existing(options: SqliteConnectOptions) -> Result<OpenedSqlite> {
    if !options.get_filename().is_file() {
        return Err(StoreError::Missing);
    }
    let applied = applied_migrations(options.get_filename()).await.unwrap_or_default();
    let is_current = is_current(&MIGRATOR, &applied).unwrap_or(false);
    let options = options.busy_timeout(BUSY_TIMEOUT).disable_statement_logging();
    let connection = options.connect().await?;
    Ok(OpenedSqlite { options, connection, is_current })
}

/// When two processes give a new file its log at once, SQLite fails one of them without waiting.
async fn connect_first(options: &SqliteConnectOptions) -> Result<SqliteConnection> {
    let deadline = Instant::now() + BUSY_TIMEOUT;
    while Instant::now() < deadline {
        match options.connect().await {
            Err(sqlx::Error::Database(error)) if error.code().is_some_and(|code| code == BUSY) => {
                sleep(Duration::from_millis(20)).await;
            }
            outcome => return Ok(outcome?),
        }
    }
    Ok(options.connect().await?)
}

pub(super) async fn open_backup(path: &Path) -> Result<OpenedSqlite> {
    let bad = |cause: String| StoreError::BadBackup { path: path.to_owned(), cause };
    let options = read_only_options(path)?;
    let applied = applied_migrations(path).await.map_err(|error| bad(error.to_string()))?;
    let is_current = is_current(&MIGRATOR, &applied)?;
    let connection = options.connect().await?;
    Ok(OpenedSqlite { options, connection, is_current })
}

/// Options for reading a file without changing it or leaving others beside it.
fn read_only_options(path: &Path) -> Result<SqliteConnectOptions> {
    let path =
        fs::canonicalize(path).map_err(|cause| StoreError::File { path: path.into(), cause })?;
    let mut log = path.clone().into_os_string();
    log.push("-wal");
    // Even a reader makes a log unless the file is called immutable, but then it ignores any log.
    let options = SqliteConnectOptions::new().filename(path).read_only(true);
    Ok(options.immutable(!Path::new(&log).exists()).disable_statement_logging())
}

async fn applied_migrations(path: &Path) -> Result<Vec<(i64, Vec<u8>)>> {
    let mut connection = read_only_options(path)?.connect().await?;
    let applied = sqlx::query_as(APPLIED_MIGRATIONS).fetch_all(&mut connection).await;
    connection.close().await?;
    Ok(applied?)
}

pub(super) fn read_row(row: &SqliteRow) -> Result<Vec<Value>> {
    let mut columns = Vec::with_capacity(row.len());
    for index in 0..row.len() {
        columns.push(match row.try_get_raw(index)?.type_info().name() {
            "INTEGER" => integer(row.try_get_unchecked(index)?),
            "REAL" => row.try_get_unchecked::<Option<f64>, _>(index)?.into(),
            // SQLite does not check that text is UTF-8, and one bad name must not stop a commit.
            _ => {
                let bytes: Option<Vec<u8>> = row.try_get_unchecked(index)?;
                bytes.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).into()
            }
        });
    }
    Ok(columns)
}
