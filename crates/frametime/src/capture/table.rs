//! Rows of cells under a header, as nearly every tool saves them.

use csv::StringRecord;

use super::{
    cells::{FrameRow, TimeColumn, csv_reader, is_comment, is_digits, is_time, number, unquoted},
    error::{CaptureError, Result, quoted},
    header::{CPU_MS, GPU_MS, HeaderRow, PROCESS, SHOWN_MS},
};
use crate::Statistics;

/// What a spreadsheet's user calls a row that they add under the frames.
const SUMMARIES: [&str; 5] = ["total", "totals", "sum", "average", "mean"];

/// A rate times its frame's time is about 1,000 in milliseconds, and 1,000,000 in microseconds.
const MICROSECONDS_FROM: f64 = 30_000.0;

/// Rows whose times fill less of the clock than this are not all the frames.
const SAMPLED_BELOW: f64 = 0.8;

pub(super) fn read(header: &HeaderRow, notes: &mut Vec<String>) -> Result<Vec<FrameRow>> {
    let process = header.column(&PROCESS);
    let process_id = header.column(&["processid"]);
    let shown = header.column(&SHOWN_MS);
    let cpu = header.column(&CPU_MS);
    let gpu = header.column(&GPU_MS);
    let fps = header.column(&["fps"]);
    let elapsed = header.column(&["elapsed"]);
    let part_ms = |cell: &str| number(cell).filter(|ms| is_time(*ms));
    let mut times = TimeColumn::default();
    let mut rows: Vec<FrameRow> = Vec::new();
    let mut units_per_second: Vec<f64> = Vec::new();
    let mut elapsed_ns: Vec<f64> = Vec::new();
    let mut narrowest: Option<usize> = None;
    let mut records = records_of(header).peekable();
    while let Some(next) = records.next() {
        let (line, record) = next?;
        let label = cell(&record, Some(0));
        let time = cell(&record, Some(header.time_column));
        check_quotes(&record, header.separator, line)?;
        if header.is_heading(time) {
            continue;
        }
        if SUMMARIES.iter().any(|word| label.eq_ignore_ascii_case(word)) {
            notes.push(format!("left out the row {} on line {line}", quoted(label)));
            continue;
        }
        // OCAT's first row is wider than the rest, so the header is no measure of a whole row.
        if records.peek().is_none() && narrowest.is_some_and(|width| record.len() < width) {
            notes.push(format!("left out the last row, on line {line}, which is cut off"));
            break;
        }
        narrowest = Some(narrowest.unwrap_or(header.width()).min(record.len()));
        check_alignment(&record, header, line)?;
        let frame_ms = times.read(time, line)?.map(|time| time / header.units_per_ms);
        units_per_second.extend(frame_ms.zip(number(cell(&record, fps))).map(|(ms, n)| ms * n));
        elapsed_ns.extend(number(cell(&record, elapsed)));
        rows.push(FrameRow {
            process: cell(&record, process).to_owned(),
            process_id: cell(&record, process_id).to_owned(),
            frame_ms,
            shown_ms: part_ms(cell(&record, shown)),
            cpu_ms: part_ms(cell(&record, cpu)),
            gpu_ms: part_ms(cell(&record, gpu)),
        });
    }
    times.finish()?;
    // MangoHud changed its unit and kept the column's name.
    if Statistics::of(&units_per_second).is_some_and(|units| units.p50_ms > MICROSECONDS_FROM) {
        notes.push("read the times as microseconds, which the fps column shows".to_owned());
        for row in &mut rows {
            row.frame_ms = row.frame_ms.map(|microseconds| microseconds / 1000.0);
        }
    }
    notes.extend(note_on_sampling(&rows, &elapsed_ns));
    Ok(rows)
}

/// With a `log_interval`, MangoHud writes only the frame that is current at each interval.
fn note_on_sampling(rows: &[FrameRow], elapsed_ns: &[f64]) -> Option<String> {
    let clock_ms = (elapsed_ns.last()? - elapsed_ns.first()?) / 1e6;
    let frames_ms: f64 = rows.iter().skip(1).filter_map(|row| row.frame_ms).sum();
    let percent = 100.0 * frames_ms / clock_ms;
    let note = format!("the rows are samples that cover {percent:.0}% of the time");
    (frames_ms < clock_ms * SAMPLED_BELOW)
        .then(|| format!("{note}, so hitches are missing; log with log_interval=0"))
}

/// Each row that is neither blank nor a comment, with its line.
fn records_of<'a>(
    header: &HeaderRow<'a>,
) -> impl Iterator<Item = Result<(usize, StringRecord)>> + use<'a> {
    let body = header.body;
    let header_line = header.line;
    csv_reader(body, header.separator).into_records().filter_map(move |record| {
        let record = match record {
            Ok(record) => record,
            Err(error) => return Some(Err(CaptureError::new(format!("it is not CSV: {error}")))),
        };
        // The reader's position is from before the empty lines that it skipped.
        let (line, start) = record.position().map_or((1, 0), |at| (at.line(), at.byte()));
        let rest = body.as_bytes().get(start as usize..).unwrap_or_default();
        let skipped = rest.iter().take_while(|byte| **byte == b'\n').count();
        let is_row = record.iter().any(|text| !unquoted(text).is_empty())
            && !is_comment(cell(&record, Some(0)));
        is_row.then_some(Ok((header_line + line as usize + skipped, record)))
    })
}

/// Empty where the table or the row has no such column.
fn cell(record: &StringRecord, column: Option<usize>) -> &str {
    column.and_then(|column| record.get(column)).map_or("", unquoted)
}

/// A stray quote would swallow the rows below it without a trace.
fn check_quotes(record: &StringRecord, separator: char, line: usize) -> Result<()> {
    let holds_rows = |text: &str| text.lines().skip(1).any(|below| below.contains(separator));
    if record.iter().any(holds_rows) {
        let message = "a quote opens here and runs into the rows below; close it";
        return Err(CaptureError::at(line, message));
    }
    Ok(())
}

/// A separator within a cell would put some other number in the place of the time.
fn check_alignment(record: &StringRecord, header: &HeaderRow, line: usize) -> Result<()> {
    let time = cell(record, Some(header.time_column));
    let has_extra_cells = record.iter().skip(header.width()).any(|text| !unquoted(text).is_empty());
    // OCAT ends a row with free text. An address and a time in their places vouch for such a row.
    let is_in_place = || {
        time.contains('.') && cell(record, header.column(&["swapchainaddress"])).starts_with("0x")
    };
    let is_split_fraction =
        header.separator == ',' && time.len() > 2 && time.starts_with('0') && is_digits(time);
    if is_split_fraction || (has_extra_cells && !is_in_place()) {
        return Err(CaptureError::at(
            line,
            "the cells do not line up with the header; name every column, and quote any cell that \
             holds the separator, such as a decimal comma",
        ));
    }
    Ok(())
}
