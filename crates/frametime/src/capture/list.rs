//! One time a line.

use super::{
    cells::{FrameRow, TimeColumn, is_comment, is_missing, line_as_cell, number},
    error::{CaptureError, Result, counted, quoted},
    header::{HeaderRow, MAX_TITLE_LINES},
};

const NO_TIMES: &str = "no column of frame times was found; name it frame_ms, MsBetweenPresents \
    or FrameTime, or give one time in milliseconds a line";

const OTHER_UNITS: [&str; 12] = [
    "fps",
    "framerate",
    "hz",
    "s",
    "sec",
    "secs",
    "seconds",
    "us",
    "\u{b5}s",
    "microseconds",
    "ns",
    "nanoseconds",
];

/// The one cell that a line of a list holds.
struct ListCell<'a> {
    line: usize,
    text: &'a str,
}

pub(super) fn read_with_header(header: &HeaderRow) -> Result<Vec<FrameRow>> {
    let mut cells = cells_of(header.body, header.line + 1);
    cells.retain(|cell| !header.is_heading(cell.text));
    rows_of(&cells, header.units_per_ms)
}

/// A list with no header that is known. Whatever stands above its first value is a title.
pub(super) fn read_without_header(text: &str, notes: &mut Vec<String>) -> Result<Vec<FrameRow>> {
    let cells = cells_of(text, 1);
    let is_value = |cell: &ListCell| number(cell.text).is_some() || is_missing(cell.text);
    let start = cells.iter().take(MAX_TITLE_LINES).position(is_value);
    let (titles, values) = cells.split_at(start.ok_or_else(|| CaptureError::new(NO_TIMES))?);
    let has_commas = values.iter().any(|cell| cell.text.contains(','));
    if let Some(&ListCell { line, text: title }) = titles.last() {
        if has_commas && title.contains(',') {
            return Err(CaptureError::at(line, NO_TIMES));
        }
        if names_another_unit(title) {
            let why = "does not look like milliseconds; convert the times, and head them frame_ms";
            return Err(CaptureError::at(line, format!("{} {why}", quoted(title))));
        }
        let lines = format!("{} down to {}", counted(titles.len(), "line"), quoted(title));
        notes.push(format!("took {lines} as a title, and the rest as milliseconds"));
    }
    if is_numbered(values) {
        return Err(CaptureError::at(
            values[0].line,
            "these may be numbered rows or decimal commas; add a header: row,frame_ms or frame_ms",
        ));
    }
    rows_of(values, 1.0)
}

fn cells_of(text: &str, first: usize) -> Vec<ListCell<'_>> {
    text.lines()
        .enumerate()
        .map(|(index, line)| ListCell { line: first + index, text: line_as_cell(line) })
        .filter(|cell| !cell.text.is_empty() && !is_comment(cell.text))
        .collect()
}

fn rows_of(cells: &[ListCell], units_per_ms: f64) -> Result<Vec<FrameRow>> {
    let mut times = TimeColumn::default();
    let mut rows = Vec::with_capacity(cells.len());
    for cell in cells {
        let frame_ms = times.read(cell.text, cell.line)?.map(|time| time / units_per_ms);
        rows.push(FrameRow { frame_ms, ..FrameRow::default() });
    }
    times.finish()?;
    Ok(rows)
}

fn names_another_unit(title: &str) -> bool {
    let title = title.to_lowercase();
    let words: Vec<&str> = title.split(|c: char| !c.is_alphabetic() && c != '\'').collect();
    !words.contains(&"ms") && words.iter().any(|word| OTHER_UNITS.contains(word))
}

/// `1,16`, `2,17`, `3,16` and so on.
fn is_numbered(cells: &[ListCell]) -> bool {
    let row_number = |cell: &str| cell.split_once(',')?.0.parse::<usize>().ok();
    let counts_from = |first: usize| {
        cells.iter().enumerate().all(|(index, cell)| row_number(cell.text) == Some(first + index))
    };
    cells.len() > 2 && (counts_from(0) || counts_from(1))
}
