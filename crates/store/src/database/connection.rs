//! A connection to either database, and a pool of them.
//!
//! sqlx's pool tests a returned connection with no deadline, so a server that stops answering uses
//! it up for good. It also counts open transactions by itself, and loses count when a full disk
//! makes SQLite roll one back. `sqlx::Any` connects only by URL, which cannot hold all our options.

use std::{mem, sync::Arc};

use parking_lot::Mutex;
use serde_json::Value;
use sqlx::{
    AssertSqlSafe, Connection as _, Encode, Executor, PgConnection, Postgres, Sqlite,
    SqliteConnection, Type, postgres::PgConnectOptions, query::Query, sqlite::SqliteConnectOptions,
};
use tokio::sync::Semaphore;

use super::{postgres, sqlite};
use crate::Result;

#[derive(Clone)]
pub(super) enum SqlBackend {
    Sqlite(Arc<SqliteConnectOptions>),
    Postgres(Arc<PgConnectOptions>),
}

impl SqlBackend {
    pub(super) fn is_postgres(&self) -> bool {
        matches!(self, Self::Postgres(_))
    }
}

pub(super) struct Statement {
    pub(super) text: String,
    pub(super) arguments: Vec<Value>,
}

impl Statement {
    fn bind<DB: sqlx::Database>(self) -> Query<'static, DB, DB::Arguments>
    where
        Option<i64>: Encode<'static, DB> + Type<DB>,
        Option<f64>: Encode<'static, DB> + Type<DB>,
        Option<String>: Encode<'static, DB> + Type<DB>,
    {
        let mut query = sqlx::query::<DB>(AssertSqlSafe(self.text));
        for argument in self.arguments {
            query = match argument {
                Value::Number(number) if number.is_f64() => query.bind(number.as_f64()),
                Value::Number(number) => query.bind(number.as_i64()),
                Value::String(text) => query.bind(Some(text)),
                _ => query.bind(None::<String>),
            };
        }
        query
    }
}

pub(super) enum SqlConnection {
    Sqlite(SqliteConnection),
    Postgres(PgConnection),
}

impl SqlConnection {
    /// Runs statements that have no arguments, in one round trip.
    pub(super) async fn command(&mut self, text: &'static str) -> Result<()> {
        match self {
            Self::Sqlite(connection) => _ = sqlx::query(text).execute(connection).await?,
            Self::Postgres(connection) => _ = connection.execute(text).await?,
        }
        Ok(())
    }

    /// Returns how many rows it changed.
    pub(super) async fn execute(&mut self, statement: Statement) -> Result<u64> {
        match self {
            Self::Sqlite(connection) => {
                Ok(statement.bind::<Sqlite>().execute(connection).await?.rows_affected())
            }
            Self::Postgres(connection) => {
                let query = statement.bind::<Postgres>().persistent(false);
                Ok(query.execute(connection).await?.rows_affected())
            }
        }
    }

    pub(super) async fn fetch(&mut self, statement: Statement) -> Result<Vec<Vec<Value>>> {
        match self {
            Self::Sqlite(connection) => {
                let rows = statement.bind::<Sqlite>().fetch_all(connection).await?;
                rows.iter().map(sqlite::read_row).collect()
            }
            Self::Postgres(connection) => {
                let query = statement.bind::<Postgres>().persistent(false);
                query.fetch_all(connection).await?.iter().map(postgres::read_row).collect()
            }
        }
    }
}

pub(super) struct Pool {
    size: u32,
    pub(super) permits: Arc<Semaphore>,
    pub(super) idle: Mutex<Vec<SqlConnection>>,
}

impl Pool {
    pub(super) fn new(size: u32, idle: Vec<SqlConnection>) -> Arc<Self> {
        let permits = Arc::new(Semaphore::new(size as usize));
        Arc::new(Self { size, permits, idle: Mutex::new(idle) })
    }

    pub(super) async fn close(&self) {
        let Ok(_all) = self.permits.acquire_many(self.size).await else { return };
        self.permits.close();
        let idle = mem::take(&mut *self.idle.lock());
        for connection in idle {
            // All that was committed is safe whether or not this works.
            match connection {
                SqlConnection::Sqlite(connection) => drop(connection.close().await),
                SqlConnection::Postgres(connection) => postgres::close(connection).await,
            }
        }
    }
}
