//! Results as plain-text tables.

use comfy_table::{Table, presets::NOTHING};
use serde::Serialize;

/// Aligns rows of cells. Control characters are replaced, since a cell may hold untrusted text.
pub(crate) fn table<R, C>(rows: impl IntoIterator<Item = R>) -> String
where
    R: IntoIterator<Item = C>,
    C: ToString,
{
    let sanitise = |cell: C| cell.to_string().replace(char::is_control, "\u{fffd}");
    let mut table = Table::new();
    table.load_preset(NOTHING).add_rows(rows.into_iter().map(|row| row.into_iter().map(sanitise)));
    table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 2)));
    table.trim_fmt()
}

/// A row for each of a result's fields, with its name and its value.
pub(crate) fn fields(result: &impl Serialize) -> String {
    table(api_client::table_rows(&serde_json::json!(result)).into_iter().map(<[String; 2]>::from))
}

/// Builds a table with a header and a row for each item, one column at a time.
pub(crate) struct Columns<'a, T> {
    items: &'a [T],
    rows: Vec<Vec<String>>,
}

impl<'a, T> Columns<'a, T> {
    pub(crate) fn of(items: &'a [T]) -> Self {
        Self { items, rows: vec![Vec::new(); 1 + items.len()] }
    }

    pub(crate) fn column<C: ToString>(mut self, header: &str, cell: impl Fn(&'a T) -> C) -> Self {
        self.rows[0].push(header.to_owned());
        for (row, item) in self.rows[1..].iter_mut().zip(self.items) {
            row.push(cell(item).to_string());
        }
        self
    }

    pub(crate) fn render(self) -> String {
        table(self.rows)
    }
}

pub(crate) fn or_dash(value: Option<impl ToString>) -> String {
    value.map_or_else(|| "-".to_owned(), |value| value.to_string())
}

pub(crate) fn yes_or_no(value: bool) -> &'static str {
    if value { "yes" } else { "no" }
}
