//! What is particular to PostgreSQL, which above all may stop answering.

use std::{str::FromStr, sync::Arc, time::Duration};

use sqlx::{
    AssertSqlSafe, Column, ConnectOptions, Connection as _, Executor, PgConnection, Row, TypeInfo,
    migrate::Migrator,
    postgres::{PgConnectOptions, PgRow},
};
use tokio::time::{sleep, timeout};

use super::{
    APPLIED_MIGRATIONS, Address, Database, Pool, Value, is_current,
    transaction::{Outcome, Wanted},
};
use crate::StoreError;

static MIGRATOR: Migrator = sqlx::migrate!("../../migrations/postgres");

/// How long the server may take over something that costs it nothing.
pub(super) const ANSWER: Duration = Duration::from_secs(3);

/// How long a statement runs before the server is asked whether it is still there.
const SUSPICION: Duration = Duration::from_secs(2);

const MIGRATION: Duration = Duration::from_secs(3600);

/// The timeouts free the characters that a process had locked when it was cut off. A commit must
/// reach the disk whatever the server's default, but a setting that asks for more is kept.
const SETTINGS: &str = "
    SET lock_timeout = '5s';
    SET idle_in_transaction_session_timeout = '15s';
    SET jit = off;
    SELECT set_config('synchronous_commit', 'on', false)
    WHERE current_setting('synchronous_commit') = 'off'";

pub(super) async fn open(url: &str) -> Result<Database, StoreError> {
    let options = parse(url).ok_or(StoreError::UnknownUrl)?.disable_statement_logging();
    let mut connection = connect(&options).await?;
    watch(&options, MIGRATION, migrate(&mut connection)).await?;
    close(connection).await;
    let (writers, readers) = (Pool::new(6, Vec::new()), Pool::new(5, Vec::new()));
    Ok(Database::new(Address::Postgres(Arc::new(options)), [2, 3, 4, 1, 1], writers, readers))
}

fn parse(url: &str) -> Option<PgConnectOptions> {
    // One of these in a password cuts it short, and the rest would be shown as a host, a database
    // or an unknown parameter.
    let (_, rest) = url.split_once("://")?;
    let (user_and_password, _) = rest.rsplit_once('@').unwrap_or_default();
    if user_and_password.contains(['/', '?', '#']) {
        return None;
    }
    PgConnectOptions::from_str(url).ok()
}

async fn migrate(connection: &mut PgConnection) -> Result<(), StoreError> {
    // A new database lacks the table. Any other failure comes up again below.
    let applied = sqlx::query_as(APPLIED_MIGRATIONS).fetch_all(&mut *connection).await;
    if !is_current(&MIGRATOR, &applied.unwrap_or_default())? {
        // Another process may be migrating, and this one waits for it.
        connection.execute("SET lock_timeout = 0").await?;
        MIGRATOR.run_direct(None, connection, false).await?;
    }
    Ok(())
}

pub(super) async fn connect(options: &PgConnectOptions) -> Result<PgConnection, StoreError> {
    let connecting = async {
        let mut connection = options.connect().await?;
        connection.execute(SETTINGS).await?;
        Ok(connection)
    };
    timeout(ANSWER, connecting).await.map_err(|_| StoreError::Silent)?
}

pub(super) async fn close(connection: PgConnection) {
    drop(timeout(ANSWER, connection.close()).await);
}

/// Waits for `work` for up to `limit`, but only while the server shows signs of life. A deadline
/// alone would be either too short for a large audit or too long for an outage.
pub(super) async fn watch<T>(
    options: &PgConnectOptions,
    limit: Duration,
    work: impl Future<Output = Result<T, StoreError>>,
) -> Result<T, StoreError> {
    let silence = async {
        loop {
            sleep(SUSPICION).await;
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
        _ = timeout(limit, silence) => Err(StoreError::Silent),
    }
}

pub(super) async fn execute(
    connection: &mut PgConnection,
    text: String,
    arguments: Vec<Value>,
    wanted: Wanted,
) -> Result<Outcome, StoreError> {
    let mut query = sqlx::query(AssertSqlSafe(text));
    for argument in arguments {
        query = match argument {
            Value::Integer(value) => query.bind(value),
            Value::Real(value) => query.bind(value),
            Value::Text(value) => query.bind(value),
        };
    }
    let mut outcome = Outcome::default();
    match wanted {
        Wanted::Count => outcome.changed = query.execute(connection).await?.rows_affected(),
        Wanted::Rows => {
            let rows = query.fetch_all(connection).await?;
            outcome.rows = rows.iter().map(values).collect::<Result<_, _>>()?;
        }
    }
    Ok(outcome)
}

fn values(row: &PgRow) -> Result<Vec<Value>, sqlx::Error> {
    let value = |column: usize| -> Result<Value, sqlx::Error> {
        Ok(match row.column(column).type_info().name() {
            "INT8" => Value::Integer(row.try_get(column)?),
            "INT4" => Value::Integer(row.try_get::<Option<i32>, _>(column)?.map(i64::from)),
            "FLOAT8" => Value::Real(row.try_get(column)?),
            _ => Value::Text(row.try_get(column)?),
        })
    };
    (0..row.len()).map(value).collect()
}
