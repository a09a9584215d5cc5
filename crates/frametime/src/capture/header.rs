//! The row that names the columns, and what each tool calls them.

use super::cells::{SEPARATORS, csv_reader, is_comment, line_as_cell, number};

/// Well above the twenty or so lines of details that CapFrameX puts first.
pub(super) const MAX_TITLE_LINES: usize = 200;

// Names are as `key` gives them, the preferred first.
const FRAME_MS: [&str; 7] = [
    "framems",
    "msbetweenpresents",
    "frametime",
    "frametimems",
    "frametimes",
    "frametimesms",
    "cpuframetime",
];
const FRAME_US: [&str; 2] = ["frameus", "frametimeus"];
pub(super) const SHOWN_MS: [&str; 2] = ["msbetweendisplaychange", "displayedtime"];
pub(super) const CPU_MS: [&str; 4] = ["cpums", "cpubusy", "mscpubusy", "cpuactive"];
pub(super) const GPU_MS: [&str; 5] = ["gpums", "gpubusy", "msgpubusy", "msgpuactive", "gpuactive"];
pub(super) const PROCESS: [&str; 4] = ["application", "session", "process", "processname"];

pub(super) struct HeaderRow<'a> {
    /// From 1.
    pub(super) line: usize,
    /// All the text below it.
    pub(super) body: &'a str,
    pub(super) separator: char,
    pub(super) time_column: usize,
    pub(super) units_per_ms: f64,
    keys: Vec<String>,
}

impl<'a> HeaderRow<'a> {
    /// The last line above the data that names a frame time, since a title may do so too.
    pub(super) fn find(text: &'a str) -> Option<Self> {
        let mut found: Option<Self> = None;
        let mut end = 0;
        for (index, line) in text.split_inclusive('\n').enumerate().take(MAX_TITLE_LINES) {
            end += line.len();
            if found.is_some() && is_comment(line_as_cell(line)) {
                continue;
            }
            let header = SEPARATORS
                .into_iter()
                .filter_map(|separator| Self::parse(line, separator, index + 1, &text[end..]))
                .max_by_key(|header| header.keys.len());
            let is_number = |cell: &str| number(cell).is_some();
            let has_number = || line.split(SEPARATORS).map(line_as_cell).any(is_number);
            if header.is_some() {
                found = header;
            } else if is_number(line_as_cell(line)) || (found.is_some() && has_number()) {
                break;
            }
        }
        found
    }

    fn parse(text: &str, separator: char, line: usize, body: &'a str) -> Option<Self> {
        let record = csv_reader(text, separator).into_records().next()?.ok()?;
        let keys: Vec<String> = record.iter().map(key).collect();
        let (time_column, units_per_ms) = match position(&keys, &FRAME_MS) {
            Some(column) => (column, 1.0),
            None => (position(&keys, &FRAME_US)?, 1000.0),
        };
        Some(Self { line, body, separator, time_column, units_per_ms, keys })
    }

    pub(super) fn column(&self, names: &[&str]) -> Option<usize> {
        position(&self.keys, names)
    }

    /// Up to the last column that has a name.
    pub(super) fn width(&self) -> usize {
        self.keys.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1)
    }

    pub(super) fn is_list(&self) -> bool {
        self.width() == 1
    }

    /// Whether a cell of the time column is its unit, or its name again where files were joined.
    pub(super) fn is_heading(&self, cell: &str) -> bool {
        let name = key(cell);
        name == self.keys[self.time_column] || (name == "ms" && self.units_per_ms == 1.0)
    }
}

fn position(keys: &[String], names: &[&str]) -> Option<usize> {
    names.iter().find_map(|name| keys.iter().position(|key| key.as_str() == *name))
}

/// A name without its case, spaces and punctuation. Separators stay: `frame,ms` is two names.
pub(super) fn key(name: &str) -> String {
    let name = name.trim().to_lowercase().replace(['\u{b5}', '\u{3bc}'], "u");
    let mut key: String =
        name.chars().filter(|c| c.is_alphanumeric() || SEPARATORS.contains(c)).collect();
    // Otherwise "frame time (s)" would pass for "frame times", in milliseconds.
    if ["(s)", "[s]", "_s", " s"].into_iter().any(|unit| name.ends_with(unit)) {
        key.push_str("econds");
    }
    key
}
