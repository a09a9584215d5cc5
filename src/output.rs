//! Results, errors and the exit status, and the files that flags name.

use std::{fmt, fs, io::Write, path::Path};

use anyhow::Result;
use serde::Serialize;

pub(crate) type CommandResult = Result<ExitStatus>;

#[derive(Clone, Copy)]
pub(crate) enum ExitStatus {
    Success = 0,
    /// The job failed, or missed a threshold.
    Failure = 1,
    BadInput = 2,
}

impl ExitStatus {
    pub(crate) fn success_if(passed: bool) -> Self {
        if passed { Self::Success } else { Self::Failure }
    }
}

/// A usage error, as opposed to a failure at run time.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct BadInput(String);

impl BadInput {
    pub(crate) fn of(message: impl fmt::Display) -> anyhow::Error {
        Self(message.to_string()).into()
    }
}

/// An error with its causes, leaving out those that it has quoted already.
pub(crate) fn error_chain(error: &anyhow::Error) -> String {
    let add = |text: String, cause: String| {
        if text.contains(&cause) { text } else { format!("{text}: {cause}") }
    };
    error.chain().map(ToString::to_string).reduce(add).unwrap_or_default()
}

/// Finding out only after a long job that its result cannot be written would lose it.
pub(crate) fn ensure_writable(file: Option<&Path>) -> Result<()> {
    let Some(file) = file else { return Ok(()) };
    let is_new = !file.exists();
    let opened = fs::OpenOptions::new().create(true).append(true).open(file);
    opened.map_err(|error| unwritable(file, error))?;
    if is_new { fs::remove_file(file).map_err(|error| unwritable(file, error)) } else { Ok(()) }
}

pub(crate) fn ensure_folder(folder: Option<&Path>) -> Result<()> {
    let Some(folder) = folder else { return Ok(()) };
    fs::create_dir_all(folder)
        .map_err(|error| BadInput::of(format!("{} cannot be made: {error}", folder.display())))
}

pub(crate) fn read(file: &Path) -> Result<Vec<u8>> {
    let name = file.display();
    protocol::read_file(file, protocol::limits::INPUT_FILE_MIB)
        .map_err(|error| BadInput::of(format!("{name} cannot be read: {error}")))
}

pub(crate) fn read_text(path: &Path) -> Result<String> {
    protocol::decode_text(&read(path)?)
        .map_err(|error| BadInput::of(format!("{} {error}", path.display())))
}

/// Makes `contents` only if a flag has named the file.
pub(crate) fn write(file: Option<&Path>, contents: impl FnOnce() -> Result<String>) -> Result<()> {
    let Some(file) = file else { return Ok(()) };
    fs::write(file, contents()?).map_err(|error| unwritable(file, error))
}

pub(crate) fn unwritable(file: &Path, error: impl fmt::Display) -> anyhow::Error {
    BadInput::of(format!("{} cannot be written: {error}", file.display()))
}

#[derive(Clone, Copy)]
pub(crate) struct Output {
    pub(crate) json: bool,
}

impl Output {
    /// Prints a result as JSON, or else the text that `describe` makes.
    pub(crate) fn print(self, result: &impl Serialize, describe: impl FnOnce() -> String) {
        let text = match self.json {
            true => serde_json::to_string_pretty(result).expect("results are plain data"),
            false => describe(),
        };
        // A reader such as `head` may have closed the pipe.
        _ = writeln!(std::io::stdout(), "{text}");
    }

    /// Prints the result of a command that has succeeded, and gives that command's return value.
    pub(crate) fn succeed(
        self,
        result: &impl Serialize,
        describe: impl FnOnce() -> String,
    ) -> CommandResult {
        self.print(result, describe);
        Ok(ExitStatus::Success)
    }
}
