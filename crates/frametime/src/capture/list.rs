//! One time a line.

use super::{
    Row,
    cells::{TimeColumn, is_comment, is_missing, lone_cell, number},
    error::{Fault, counted, quoted},
    header::{Header, MAX_TITLE_LINES},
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

/// A line's number, and its one cell.
type Line<'a> = (usize, &'a str);

pub(super) fn read_under(header: &Header<'_>) -> Result<Vec<Row>, Fault> {
    let mut lines = lines_of(header.body, header.line + 1);
    lines.retain(|line| !header.is_heading(line.1));
    rows_of(&lines, header.units_per_ms)
}

/// A list with no header that is known. Whatever stands above its first value is a title.
pub(super) fn read_bare(text: &str, notes: &mut Vec<String>) -> Result<Vec<Row>, Fault> {
    let lines = lines_of(text, 1);
    let is_value = |line: &Line<'_>| number(line.1).is_some() || is_missing(line.1);
    let Some(start) = lines.iter().take(MAX_TITLE_LINES).position(is_value) else {
        return Err(Fault::new(NO_TIMES));
    };
    let (titles, values) = lines.split_at(start);
    let has_commas = values.iter().any(|line| line.1.contains(','));
    if let Some(&(line, title)) = titles.last() {
        if has_commas && title.contains(',') {
            return Err(Fault::at(line, NO_TIMES));
        }
        if names_another_unit(title) {
            let why = "does not look like milliseconds; convert the times, and head them frame_ms";
            return Err(Fault::at(line, format!("{} {why}", quoted(title))));
        }
        notes.push(format!(
            "took {} down to {} as a title, and the rest as milliseconds",
            counted(titles.len(), "line"),
            quoted(title)
        ));
    }
    if is_numbered(values) {
        return Err(Fault::at(
            values[0].0,
            "these may be numbered rows or decimal commas; add a header: row,frame_ms or frame_ms",
        ));
    }
    rows_of(values, 1.0)
}

fn lines_of(text: &str, first: usize) -> Vec<Line<'_>> {
    text.lines()
        .enumerate()
        .map(|(index, line)| (first + index, lone_cell(line)))
        .filter(|line| !line.1.is_empty() && !is_comment(line.1))
        .collect()
}

fn rows_of(lines: &[Line<'_>], units_per_ms: f64) -> Result<Vec<Row>, Fault> {
    let mut times = TimeColumn::default();
    let mut rows = Vec::with_capacity(lines.len());
    for &(line, cell) in lines {
        let frame_ms = times.read(cell, line)?.map(|time| time / units_per_ms);
        rows.push(Row { frame_ms, ..Row::default() });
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
fn is_numbered(lines: &[Line<'_>]) -> bool {
    let row_number = |cell: &str| cell.split_once(',')?.0.parse::<usize>().ok();
    let counts_from = |first: usize| {
        lines.iter().enumerate().all(|(index, line)| row_number(line.1) == Some(first + index))
    };
    lines.len() > 2 && (counts_from(0) || counts_from(1))
}
