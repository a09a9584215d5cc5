//! Results, errors and the exit status.

use std::{fmt, fs, io::Write, path::Path};

use comfy_table::{Table, presets::NOTHING};
use serde::Serialize;

/// How a command that ran to its end came out.
pub(crate) enum Verdict {
    Passed,
    /// The job failed, or missed a threshold.
    Failed,
    BadInput,
}

impl Verdict {
    pub(crate) fn passed_if(passed: bool) -> Self {
        if passed { Self::Passed } else { Self::Failed }
    }
}

/// An error in what the user gave, rather than in what happened then.
#[derive(Debug)]
pub(crate) struct BadInput(String);

impl BadInput {
    pub(crate) fn of(message: impl fmt::Display) -> anyhow::Error {
        Self(message.to_string()).into()
    }
}

impl fmt::Display for BadInput {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for BadInput {}

/// An error with its causes, leaving out those that it has quoted already.
pub(crate) fn describe(error: &anyhow::Error) -> String {
    let add = |text: String, cause: String| {
        if text.contains(&cause) { text } else { format!("{text}: {cause}") }
    };
    error.chain().map(ToString::to_string).reduce(add).unwrap_or_default()
}

/// Finding out only after a long job that its result cannot be written would lose it.
pub(crate) fn ensure_writable(file: Option<&Path>) -> anyhow::Result<()> {
    let Some(file) = file else { return Ok(()) };
    let is_new = !file.exists();
    fs::OpenOptions::new()
        .create(true)
        .append(true)
        .open(file)
        .map_err(|error| unwritable(file, error))?;
    if is_new { fs::remove_file(file).map_err(|error| unwritable(file, error)) } else { Ok(()) }
}

pub(crate) fn ensure_folder(folder: Option<&Path>) -> anyhow::Result<()> {
    let Some(folder) = folder else { return Ok(()) };
    fs::create_dir_all(folder)
        .map_err(|error| BadInput::of(format!("{} cannot be made: {error}", folder.display())))
}

pub(crate) fn write(file: &Path, contents: String) -> anyhow::Result<()> {
    fs::write(file, contents).map_err(|error| unwritable(file, error))
}

pub(crate) fn unwritable(file: &Path, error: impl fmt::Display) -> anyhow::Error {
    BadInput::of(format!("{} cannot be written: {error}", file.display()))
}

#[derive(Clone, Copy)]
pub(crate) struct Output {
    pub(crate) json: bool,
}

impl Output {
    /// Prints a result as JSON, or else what `for_people` makes.
    pub(crate) fn print(self, result: &impl Serialize, for_people: impl FnOnce() -> String) {
        let text = if self.json {
            serde_json::to_string_pretty(result).expect("results are plain data")
        } else {
            for_people()
        };
        // A reader such as `head` may have had enough.
        _ = writeln!(std::io::stdout(), "{text}");
    }

    /// Prints a result as JSON, or else as one row for each of its figures.
    pub(crate) fn print_figures(self, result: &impl Serialize) {
        self.print(result, || figures(result));
    }
}

pub(crate) fn figures(result: &impl Serialize) -> String {
    table(None, loadtest::rows(&serde_json::json!(result)).into_iter().map(<[String; 2]>::from))
}

/// Control characters are replaced, since a cell may hold what someone else wrote.
pub(crate) fn table<const N: usize>(
    header: Option<[&str; N]>,
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    let mut table = Table::new();
    table.load_preset(NOTHING).add_rows(header).add_rows(
        rows.into_iter().map(|row| row.map(|cell| cell.replace(char::is_control, "\u{fffd}"))),
    );
    table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 2)));
    table.trim_fmt()
}
