//! What a row and its cells can hold, in the formats of different tools and locales.

use super::error::{CaptureError, Result, quoted};

pub(super) const SEPARATORS: [char; 3] = [',', ';', '\t'];

/// Over a quarter of an hour even in microseconds, so it is a timestamp or damage.
const MAX_TIME: f64 = 1e9;

const MISSING: [&str; 8] = ["", "-", "na", "n/a", "#n/a", "nan", "null", "none"];

/// One frame of any process. Text that the file does not give is empty.
#[derive(Default)]
pub(super) struct FrameRow {
    pub(super) process: String,
    pub(super) process_id: String,
    pub(super) frame_ms: Option<f64>,
    pub(super) shown_ms: Option<f64>,
    pub(super) cpu_ms: Option<f64>,
    pub(super) gpu_ms: Option<f64>,
}

/// Takes ragged rows, and leaves the header to its caller.
pub(super) fn csv_reader(text: &str, separator: char) -> csv::Reader<&[u8]> {
    csv::ReaderBuilder::new()
        .delimiter(separator as u8)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes())
}

/// A CSV reader leaves the quotes on a cell that follows a space.
pub(super) fn unquoted(cell: &str) -> &str {
    cell.trim().trim_matches('"').trim()
}

/// A line taken as one cell, so that a comma within it is a decimal mark.
pub(super) fn line_as_cell(line: &str) -> &str {
    let is_padding = |c: char| c == ';' || c == '"' || c.is_whitespace();
    line.trim_start_matches(is_padding).trim_end_matches(|c: char| c == ',' || is_padding(c))
}

pub(super) fn is_missing(cell: &str) -> bool {
    MISSING.iter().any(|word| cell.eq_ignore_ascii_case(word))
}

/// What a spreadsheet writes in place of a number, such as `#DIV/0!` or `####`, is not one.
pub(super) fn is_comment(cell: &str) -> bool {
    let is_error = !cell.contains(' ') && (cell.ends_with(['!', '?']) || cell.ends_with("##"));
    cell.starts_with("//") || (cell.starts_with('#') && !is_error && !is_missing(cell))
}

pub(super) fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn decimal_mark(cell: &str) -> Option<char> {
    cell.chars().rfind(|c| ['.', ','].contains(c))
}

/// The last point or comma is the decimal mark. Any other must stand between thousands.
pub(super) fn number(cell: &str) -> Option<f64> {
    let text = cell.strip_suffix("ms").unwrap_or(cell).trim_end();
    let mark = decimal_mark(text);
    let (whole, fraction) = mark.and_then(|mark| text.rsplit_once(mark)).unwrap_or((text, ""));
    let is_gap = |c: char| Some(c) != mark && ['.', ',', '\'', '\u{a0}', '\u{202f}'].contains(&c);
    let mut groups = whole.split(is_gap);
    let mut plain = groups.next()?.to_owned();
    for group in groups {
        if group.len() != 3 || !is_digits(group) {
            return None;
        }
        plain.push_str(group);
    }
    if mark.is_some() {
        plain.push('.');
        plain.push_str(fraction);
    }
    plain.parse::<f64>().ok().filter(|value| value.is_finite())
}

pub(super) fn is_time(value: f64) -> bool {
    (0.0..=MAX_TIME).contains(&value)
}

/// Reads a column of frame times, where `1,234` can only be understood beside the other cells.
#[derive(Default)]
pub(super) struct TimeColumn {
    mark: Option<char>,
    whole_numbers: usize,
    fractions: usize,
    like_thousands: usize,
    /// The error for the first cell whose comma might mark thousands.
    ambiguity: Option<CaptureError>,
}

impl TimeColumn {
    /// `None` for a cell that says it has no value.
    pub(super) fn read(&mut self, cell: &str, line: usize) -> Result<Option<f64>> {
        if is_missing(cell) {
            return Ok(None);
        }
        let refuse = |why: &str| CaptureError::at(line, format!("{} {why}", quoted(cell)));
        let Some(time) = number(cell).filter(|value| is_time(*value)) else {
            return Err(refuse(
                "is not a frame time; write milliseconds from 0, like 16.7, or NA, or remove the row",
            ));
        };
        let Some(mark) = decimal_mark(cell) else {
            self.whole_numbers += 1;
            return Ok(Some(time));
        };
        if *self.mark.get_or_insert(mark) != mark {
            return Err(refuse(
                "has another decimal mark than the times above; use one mark, and none for thousands",
            ));
        }
        self.fractions += 1;
        if mark == ',' && time >= 1.0 && cell.rsplit(',').next().map(str::len) == Some(3) {
            self.like_thousands += 1;
            self.ambiguity.get_or_insert_with(|| {
                let doubt = "may mark thousands or decimals; remove it, or write a point";
                CaptureError::at(line, format!("the comma in {} {doubt}", quoted(cell)))
            });
        }
        Ok(Some(time))
    }

    /// Among whole numbers, `1,200` is as likely a hitch of over a second as a very short frame.
    pub(super) fn finish(self) -> Result<()> {
        let in_doubt = self.like_thousands == self.fractions && self.whole_numbers > self.fractions;
        self.ambiguity.filter(|_| in_doubt).map_or(Ok(()), Err)
    }
}
