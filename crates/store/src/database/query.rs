//! Statements in the SQL that both databases share, with two additions: batches and row locks.

use std::borrow::Cow;

use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use super::{
    connection::Statement,
    rows::{encode, json},
    transaction::Transaction,
};
use crate::Result;

/// These keep others from changing the selected rows until the transaction ends. SQLite has one
/// writer at a time, so it needs no such clause.
const LOCKS: [&str; 2] = ["FOR NO KEY UPDATE", "FOR NO KEY UPDATE SKIP LOCKED"];

/// Any number of rows for one statement. They travel as one JSON argument, so there is one
/// statement, however many they are.
pub(crate) struct Batch {
    columns: &'static str,
    rows: Vec<Vec<Value>>,
}

impl Batch {
    /// `columns` is a list such as `"id, name TEXT, x FLOAT8"`. Those with no type are integers.
    pub(crate) fn new(columns: &'static str, rows: impl IntoIterator<Item = Vec<Value>>) -> Self {
        Self { columns, rows: rows.into_iter().collect() }
    }

    /// One column, named `id`.
    pub(crate) fn of_ids<T: Serialize>(ids: impl IntoIterator<Item = T>) -> Self {
        Self::new("id", ids.into_iter().map(|id| vec![encode(id)]))
    }

    pub(crate) fn push(&mut self, row: Vec<Value>) {
        self.rows.push(row);
    }

    /// The names in a list of columns, without their types.
    pub(crate) fn names(columns: &str) -> String {
        names_and_types(columns).map(|(name, _)| name).collect::<Vec<_>>().join(", ")
    }

    /// Adds the rows to `table`, whose columns have the same names.
    pub(crate) fn insert_into(self, table: &str) -> Query {
        let names = Self::names(self.columns);
        sql(format!("INSERT INTO {table} ({names}) SELECT {names} FROM batch")).over(self)
    }

    fn clause(&self, argument: usize, postgres: bool) -> String {
        let columns = names_and_types(self.columns)
            .enumerate()
            .map(|(index, (name, kind))| format!("CAST(value ->> {index} AS {kind}) AS {name}"));
        let columns = columns.collect::<Vec<_>>().join(", ");
        let source = match postgres {
            true => format!("jsonb_array_elements(CAST(${argument} AS JSONB))"),
            false => format!("jsonb_each(${argument})"),
        };
        format!("WITH batch AS MATERIALIZED (SELECT {columns} FROM {source}) ")
    }
}

fn names_and_types(columns: &str) -> impl Iterator<Item = (&str, &str)> {
    let columns = columns.split(',').map(str::trim);
    columns.map(|column| column.split_once(' ').unwrap_or((column, "BIGINT")))
}

pub(crate) struct Query {
    text: Cow<'static, str>,
    arguments: Vec<Value>,
    batch: Option<Batch>,
}

/// `text` is made only of this crate's own strings. Everything else is bound, as `$1`, `$2` and on.
pub(crate) fn sql(text: impl Into<Cow<'static, str>>) -> Query {
    Query { text: text.into(), arguments: Vec::new(), batch: None }
}

impl Query {
    /// `value` is a scalar. `None` is sent as text, so cast an optional number in the statement.
    pub(crate) fn bind(mut self, value: impl Serialize) -> Self {
        self.arguments.push(encode(value));
        self
    }

    /// Gives the statement a table named `batch`. With no rows in it, the statement is not run.
    pub(crate) fn over(mut self, batch: Batch) -> Self {
        self.batch = Some(batch);
        self
    }

    /// Returns how many rows it changed.
    pub(crate) async fn run(self, transaction: &mut Transaction) -> Result<u64> {
        let Some(statement) = self.build(transaction.is_postgres()) else { return Ok(0) };
        transaction.execute(statement).await
    }

    pub(crate) async fn all<R: DeserializeOwned>(
        self,
        transaction: &mut Transaction,
    ) -> Result<Vec<R>> {
        let Some(statement) = self.build(transaction.is_postgres()) else { return Ok(Vec::new()) };
        transaction.fetch(statement).await?.decode()
    }

    pub(crate) async fn first<R: DeserializeOwned>(
        self,
        transaction: &mut Transaction,
    ) -> Result<Option<R>> {
        Ok(self.all(transaction).await?.into_iter().next())
    }

    /// For a query that gives one number. With no row, that is 0.
    pub(crate) async fn number(self, transaction: &mut Transaction) -> Result<u64> {
        Ok(self.first(transaction).await?.unwrap_or(0))
    }

    fn build(self, postgres: bool) -> Option<Statement> {
        let Self { text, mut arguments, batch } = self;
        let mut whole = String::new();
        if let Some(batch) = batch {
            if batch.rows.is_empty() {
                return None;
            }
            arguments.push(json(&batch.rows).into());
            whole = batch.clause(arguments.len(), postgres);
        }
        let unlocked = LOCKS.into_iter().find_map(|lock| text.strip_suffix(lock));
        whole += unlocked.filter(|_| !postgres).unwrap_or(&text);
        Some(Statement { text: whole, arguments })
    }
}
