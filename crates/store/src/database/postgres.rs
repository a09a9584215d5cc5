//! What is particular to PostgreSQL, which above all may stop answering.
//!
//! Nothing is left on a connection between two transactions: no setting, lock or named statement.
//! A pooler such as PgBouncer may therefore give each transaction another connection.

use std::{net::IpAddr, str::FromStr, time::Duration};

use serde_json::Value;
use sqlx::{
    Column, ConnectOptions, Connection as _, Executor, PgConnection, Row, TypeInfo,
    postgres::{PgConnectOptions, PgRow, PgSslMode},
};
use tokio::time::{sleep, timeout};

use super::{
    rows::integer,
    schema::{APPLIED_MIGRATIONS, OpenMode, is_current},
};
use crate::{Result, StoreError};

/// How long the server may take over something that costs it nothing.
pub(super) const RESPONSE_TIMEOUT: Duration = Duration::from_secs(3);

/// How long a statement runs before the server is asked whether it is still there.
const PROBE_INTERVAL: Duration = Duration::from_secs(2);

const MIGRATION_TIMEOUT: Duration = Duration::from_secs(3600);

/// The timeouts free the characters that a process had locked when it was cut off. A commit must
/// reach the disk whatever the server's default, but a setting that asks for more is kept.
pub(super) const BEGIN_WRITING: &str = "
    BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL lock_timeout = '5s';
    SET LOCAL idle_in_transaction_session_timeout = '15s';
    SET LOCAL jit = off;
    SELECT set_config('synchronous_commit', 'on', true)
    WHERE current_setting('synchronous_commit') = 'off'";

pub(super) const BEGIN_READING: &str = "
    BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
    SET LOCAL lock_timeout = '5s';
    SET LOCAL idle_in_transaction_session_timeout = '15s';
    SET LOCAL jit = off";

/// Another process may be migrating, and this one waits for it. The migrator names its statements.
const BEGIN_MIGRATING: &str = "
    SET LOCAL lock_timeout = 0;
    SELECT pg_advisory_xact_lock(hashtext('realmcast migrations'));
    DEALLOCATE ALL";

/// Returns how to connect, and whether the database is then of this version.
pub(super) async fn open(url: &str, mode: OpenMode) -> Result<(PgConnectOptions, bool)> {
    let options = parse(url).ok_or(StoreError::UnknownUrl)?.disable_statement_logging();
    let mut connection = connect(&options).await?;
    let migration = migrate(&mut connection, mode);
    let is_current = while_alive(&options, MIGRATION_TIMEOUT, migration).await?;
    close(connection).await;
    Ok((options, is_current))
}

fn parse(url: &str) -> Option<PgConnectOptions> {
    // One of these in a password cuts it short, and the rest would be shown as a host, a database
    // or an unknown parameter.
    let (_, rest) = url.split_once("://")?;
    let (user_and_password, _) = rest.rsplit_once('@').unwrap_or_default();
    if user_and_password.contains(['/', '?', '#']) {
        return None;
    }
    let options = PgConnectOptions::from_str(url).ok()?;
    let has_authority = std::env::var_os("PGSSLROOTCERT").is_some()
        || url::Url::parse(url).ok()?.query_pairs().any(|(name, _)| name == "sslrootcert");
    let mode = match options.get_ssl_mode() {
        mode @ (PgSslMode::Disable | PgSslMode::VerifyCa | PgSslMode::VerifyFull) => mode,
        // As in libpq, an authority that is named is also checked.
        PgSslMode::Require if has_authority => PgSslMode::VerifyCa,
        // It is trusted beside the system's, so only the name keeps another host's certificate out.
        _ if has_authority => PgSslMode::VerifyFull,
        mode if is_on_this_machine(&options) => mode,
        _ => PgSslMode::Require,
    };
    // PgBouncer refuses this parameter, and numbers travel in binary anyway.
    Some(options.ssl_mode(mode).extra_float_digits(None))
}

fn is_on_this_machine(options: &PgConnectOptions) -> bool {
    let host = options.get_host().trim_matches(['[', ']']);
    options.get_socket().is_some()
        || host.starts_with('/')
        || host == "localhost"
        || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
}

/// Says whether the database is then of this version.
async fn migrate(connection: &mut PgConnection, mode: OpenMode) -> Result<bool> {
    let mut migrator = sqlx::migrate!("../../migrations/postgres");
    // A new database lacks the table. Any other failure comes up again below.
    let rows = connection.fetch_all(APPLIED_MIGRATIONS).await.unwrap_or_default();
    let applied = rows.iter().map(sqlx::FromRow::from_row).collect::<Result<Vec<_>, _>>()?;
    let is_current = is_current(&migrator, &applied);
    if mode == OpenMode::Existing {
        return Ok(is_current.unwrap_or(false));
    }
    if !is_current? {
        let mut transaction = connection.begin().await?;
        transaction.execute(BEGIN_MIGRATING).await?;
        migrator.set_locking(false).run_direct(None, &mut *transaction, false).await?;
        transaction.execute("DEALLOCATE ALL").await?;
        transaction.commit().await?;
    }
    Ok(true)
}

pub(super) async fn connect(options: &PgConnectOptions) -> Result<PgConnection> {
    let connecting = async {
        let mut connection = options.connect().await?;
        // A pooler lets a client in by itself, even while the server is down.
        connection.execute("SELECT 1").await?;
        Ok(connection)
    };
    timeout(RESPONSE_TIMEOUT, connecting).await.map_err(|_| StoreError::Timeout)?
}

pub(super) async fn close(connection: PgConnection) {
    drop(timeout(RESPONSE_TIMEOUT, connection.close()).await);
}

/// Waits for `work` for up to `limit`, but only while the server answers a liveness probe. A
/// deadline alone would be either too short for a large audit or too long for an outage.
pub(super) async fn while_alive<T>(
    options: &PgConnectOptions,
    limit: Duration,
    work: impl Future<Output = Result<T>>,
) -> Result<T> {
    let liveness_probe = async {
        loop {
            sleep(PROBE_INTERVAL).await;
            match Box::pin(connect(options)).await {
                Ok(connection) => close(connection).await,
                // A refusal, such as for too many connections, is an answer too.
                Err(StoreError::Sql(sqlx::Error::Database(_))) => {}
                Err(_) => return,
            }
        }
    };
    tokio::select! {
        biased;
        outcome = work => outcome,
        _ = timeout(limit, liveness_probe) => Err(StoreError::Timeout),
    }
}

pub(super) fn read_row(row: &PgRow) -> Result<Vec<Value>> {
    let mut columns = Vec::with_capacity(row.len());
    for index in 0..row.len() {
        columns.push(match row.column(index).type_info().name() {
            "INT8" => integer(row.try_get(index)?),
            "INT4" => integer(row.try_get::<Option<i32>, _>(index)?.map(i64::from)),
            "FLOAT8" => row.try_get::<Option<f64>, _>(index)?.into(),
            _ => row.try_get::<Option<String>, _>(index)?.into(),
        });
    }
    Ok(columns)
}
