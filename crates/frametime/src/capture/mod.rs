//! Frame times from a file, whichever tool saved it and whatever has opened it since.

mod cells;
mod error;
mod header;
mod json;
mod list;
mod process;
mod table;

use std::{io::ErrorKind, path::Path};

use cells::FrameRow;
use error::{Result, counted};
use header::HeaderRow;

use crate::{Statistics, correlation};

pub use error::CaptureError;

/// Hours of frames in the widest format. A file is read whole, so it needs some bound.
const MAX_FILE_MIB: u64 = 1024;

/// Nothing that is played runs this slowly, so a longer median suggests another unit.
const PLAUSIBLE_MEDIAN_MS: f64 = 1000.0;

/// Times that are further apart than this, and a millisecond, tell different stories.
const DIFFERENT_RATIO: f64 = 1.25;

/// The frames of one process, in the file's order.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Capture {
    /// Never empty when read from a file. Each is finite and not negative.
    pub frame_ms: Vec<f64>,
    /// `frame_ms` with each row that has no time filled from the one before, so that later rows
    /// stay in line with another capture's.
    pub aligned_ms: Vec<f64>,
    /// Of the times between changes of the display, where the file has those.
    pub shown: Option<Statistics>,
    /// Over the frames that have both times of their own.
    pub cpu_gpu_correlation: Option<f64>,
    /// The process, or in Realmcast's own exports the session.
    pub process: Option<String>,
    /// What was chosen, converted or left out, for a person to read.
    pub notes: Vec<String>,
}

impl Capture {
    /// The frames of `process`, or else of the busiest one that is not the desktop compositor.
    pub fn read(path: &Path, process: Option<&str>) -> Result<Self> {
        let name = path.display().to_string();
        let message = match protocol::read_file(path, MAX_FILE_MIB) {
            Ok(bytes) => return Self::from_bytes(&name, &bytes, process),
            Err(error) if error.kind() == ErrorKind::FileTooLarge => {
                format!("{error}; cut it into shorter captures")
            }
            Err(error) => format!("it cannot be read: {error}"),
        };
        Err(CaptureError { file: name, line: None, message })
    }

    /// As [`Capture::read`]. The format is told from the bytes; `name` is only for errors.
    pub fn from_bytes(name: &str, bytes: &[u8], process: Option<&str>) -> Result<Self> {
        let parsed = match protocol::decode_text(bytes) {
            // Its numbers are the same in any code page.
            Err(error) => Self::parse(&error.lossy, process).map(|mut capture| {
                capture.notes.push(format!("names may be misspelt, since it {error}"));
                capture
            }),
            Ok(text) => Self::parse(&text, process),
        };
        parsed.map_err(|error| CaptureError { file: name.to_owned(), ..error })
    }

    fn parse(text: &str, wanted: Option<&str>) -> Result<Self> {
        let mut notes = Vec::new();
        let rows = read_rows(text, &mut notes)?;
        let (process, mut rows) = process::choose(rows, wanted, &mut notes)?;
        let all = rows.len();
        let aligned_ms = fill_gaps(&rows);
        rows.retain(|row| row.frame_ms.is_some());
        if rows.len() < all {
            notes.push(format!("left out {} with no time", counted(all - rows.len(), "row")));
        }
        let frame_ms: Vec<f64> = rows.iter().filter_map(|row| row.frame_ms).collect();
        let no_times = "it has no frame times; capture again while the game runs";
        let statistics = Statistics::of(&frame_ms).ok_or_else(|| CaptureError::new(no_times))?;
        if statistics.p50_ms > PLAUSIBLE_MEDIAN_MS {
            let note = "most frames take over a second; for microseconds, name the column frame_us";
            notes.push(note.to_owned());
        }
        let pairs: Vec<_> = rows.iter().filter_map(|row| row.cpu_ms.zip(row.gpu_ms)).collect();
        let cpu_gpu_correlation = correlation(&pairs);
        // A frame that was never shown has no time, or 0.
        let shown_ms: Vec<_> =
            rows.iter().filter_map(|row| row.shown_ms).filter(|ms| *ms > 0.0).collect();
        let shown = Statistics::of(&shown_ms);
        notes.extend(shown.and_then(|shown| compare_shown(&statistics, &shown)));
        Ok(Self { frame_ms, aligned_ms, shown, cpu_gpu_correlation, process, notes })
    }
}

/// Frame generation and pacing show frames more evenly than a game presents them.
fn compare_shown(presented: &Statistics, shown: &Statistics) -> Option<String> {
    let differ = |one: f64, other: f64| one.max(other) > one.min(other) * DIFFERENT_RATIO + 1.0;
    (differ(presented.p50_ms, shown.p50_ms) || differ(presented.p90_ms, shown.p90_ms)).then(|| {
        let times = format!("a p50 of {:.2} ms and a p90 of {:.2} ms", shown.p50_ms, shown.p90_ms);
        format!("frames were shown with {times}, which is not as they were presented; the verdicts are for the presented times")
    })
}

fn read_rows(text: &str, notes: &mut Vec<String>) -> Result<Vec<FrameRow>> {
    if text.trim().is_empty() {
        return Err(CaptureError::new("it is empty; capture again while the game runs"));
    }
    if text.trim_start().starts_with('{') || text.contains("\"CaptureData\"") {
        return json::read(text, notes);
    }
    match HeaderRow::find(text) {
        Some(header) if header.is_list() => list::read_with_header(&header),
        Some(header) => table::read(&header, notes),
        None if text.contains('\0') => Err(CaptureError::new(
            "it is not text in UTF-8; unpack an archive, or save a workbook as CSV in UTF-8",
        )),
        None => list::read_without_header(text, notes),
    }
}

fn fill_gaps(rows: &[FrameRow]) -> Vec<f64> {
    let mut known = rows.iter().find_map(|row| row.frame_ms).unwrap_or_default();
    let fill = |row: &FrameRow| {
        known = row.frame_ms.unwrap_or(known);
        known
    };
    rows.iter().map(fill).collect()
}
