//! What is wrong with a capture, and the wording that errors and notes share.

const MAX_QUOTED_CHARS: usize = 60;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{file}{}: {message}", .line.map(|line| format!(":{line}")).unwrap_or_default())]
pub struct CaptureError {
    pub file: String,
    /// From 1. `None` when the file as a whole is at fault.
    pub line: Option<usize>,
    /// The cause, and the way out.
    pub message: String,
}

pub(super) type Result<T> = std::result::Result<T, CaptureError>;

/// The readers leave `file` empty, for their caller to fill in.
impl CaptureError {
    pub(super) fn new(message: impl Into<String>) -> Self {
        Self { file: String::new(), line: None, message: message.into() }
    }

    pub(super) fn at(line: usize, message: impl Into<String>) -> Self {
        Self { line: Some(line), ..Self::new(message) }
    }
}

/// Text from a file, shortened and escaped so that it is safe to print.
pub(super) fn quoted(text: &str) -> String {
    let mut short: String = text.chars().take(MAX_QUOTED_CHARS).collect();
    if short.len() < text.len() {
        short.push('…');
    }
    format!("{short:?}")
}

pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
