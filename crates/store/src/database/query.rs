//! Statements in the SQL that both databases share, with two additions: batches and row locks.

use std::borrow::Cow;

use serde::Serialize;
use serde_json::Value;

use super::{
    connection::{SqlBackend, Statement},
    rows::encode,
};

/// These keep others from changing the selected rows until the transaction ends. SQLite has one
/// writer at a time, so it needs no such clause.
const LOCKS: [&str; 2] = ["FOR NO KEY UPDATE", "FOR NO KEY UPDATE SKIP LOCKED"];

/// Any number of rows for one statement. They travel as one JSON argument, so there is one
/// statement, however many they are.
#[derive(Clone)]
pub(crate) struct Batch {
    columns: &'static str,
    /// A JSON array without its closing bracket, or nothing while there are no rows.
    json: Vec<u8>,
}

impl Batch {
    /// `columns` is a list such as `"id, name TEXT, x FLOAT8"`. Those with no type are integers.
    pub(crate) fn new(columns: &'static str) -> Self {
        Self { columns, json: Vec::new() }
    }

    pub(crate) fn column(name: &'static str, values: impl IntoIterator<Item: Serialize>) -> Self {
        let mut batch = Self::new(name);
        values.into_iter().for_each(|value| batch.push([encode(value)]));
        batch
    }

    /// Writes the row out at once, so that a large commit does not keep a `Value` for each cell.
    pub(crate) fn push(&mut self, row: impl AsRef<[Value]>) {
        self.json.push(if self.json.is_empty() { b'[' } else { b',' });
        serde_json::to_writer(&mut self.json, row.as_ref()).expect("a Vec takes any Value");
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

    /// With a batch of one column, named `id`.
    pub(crate) fn over_ids(self, ids: impl IntoIterator<Item: Serialize>) -> Self {
        self.over(Batch::column("id", ids))
    }

    /// `None` for an empty batch.
    pub(super) fn build(self, backend: &SqlBackend) -> Option<Statement> {
        let Self { text, mut arguments, batch } = self;
        let mut whole = String::new();
        if let Some(mut batch) = batch {
            if batch.json.is_empty() {
                return None;
            }
            whole = batch.clause(arguments.len() + 1, backend.is_postgres());
            batch.json.push(b']');
            arguments.push(String::from_utf8(batch.json).expect("JSON is UTF-8").into());
        }
        let unlocked = LOCKS.into_iter().find_map(|lock| text.strip_suffix(lock));
        whole += unlocked.filter(|_| !backend.is_postgres()).unwrap_or(&text);
        Some(Statement { text: whole, arguments })
    }
}
