//! Reading a file that a person names, and turning its bytes into text.

use std::{
    fs::File,
    io::{self, Read},
    os::unix::fs::FileTypeExt,
    path::Path,
};

/// Reads a file or a pipe of at most so many MiB. A device may give 1 MiB, since some never end.
pub fn read_file(path: impl AsRef<Path>, most_mib: u64) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    let most_mib = if metadata.file_type().is_char_device() { 1 } else { most_mib };
    let limit = most_mib << 20;
    let mut bytes = Vec::new();
    if metadata.len() > limit || file.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
        return Err(io::Error::new(
            io::ErrorKind::FileTooLarge,
            format!("it is over {most_mib} MiB"),
        ));
    }
    Ok(bytes)
}

/// A file in a legacy code page. Which one cannot be told from its bytes.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("is not UTF-8 text from line {line} on; save it as UTF-8")]
pub struct NotUnicode {
    pub line: usize,
    /// Its text, with U+FFFD for what could not be read.
    pub lossy: String,
}

/// Reads UTF-8, or whatever a byte-order mark names, and ends every line with `\n`.
pub fn decode_text(bytes: &[u8]) -> Result<String, NotUnicode> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    // A crash can leave zeros at the end of a file, and DOS tools an end-of-file mark.
    let text = text.trim_end_matches(['\0', '\x1a']).replace("\r\n", "\n").replace('\r', "\n");
    match text.find(|character| character == '\0' || (is_malformed && character == '\u{fffd}')) {
        Some(at) => Err(NotUnicode { line: text[..at].matches('\n').count() + 1, lossy: text }),
        None => Ok(text),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn utf16(text: &str) -> Vec<u8> {
        text.encode_utf16().flat_map(u16::to_le_bytes).collect()
    }

    #[test]
    fn unicode_reads_the_same_however_it_was_saved() {
        let windows = "\u{feff}a\r\ncafé\r\n";

        for bytes in ["a\ncafé\n".into(), "a\rcafé\r\x1a".into(), windows.into(), utf16(windows)]
        {
            assert_eq!(decode_text(&bytes).unwrap(), "a\ncafé\n");
        }
    }

    #[test]
    fn what_could_be_any_encoding_is_refused_at_its_line() {
        assert_eq!(decode_text(b"a\r\ncaf\xe9").unwrap_err().line, 2);
        assert_eq!(decode_text(&utf16("no mark")).unwrap_err().line, 1);
    }
}
