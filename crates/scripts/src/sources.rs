//! Where scripts come from: a content pack, a folder, or another engine.

use std::{
    collections::BTreeMap,
    io::{self, Read},
    path::Path,
};

use content::{Pack, PackFiles};
use serde::{Deserialize, Serialize};

const MAX_FILE_BYTES: usize = 256 << 10;

const BUILT_IN: [&str; 9] =
    ["bots", "scripts", "company", "engine", "orchestrator", "physics", "render", "shelf", "world"];

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct ScriptSource {
    pub(crate) file: String,
    pub(crate) text: String,
    /// Why `text` is not what its author wrote.
    encoding_error: Option<String>,
}

impl ScriptSource {
    fn new(file: String, bytes: &[u8]) -> Self {
        match protocol::decode_text(bytes) {
            Ok(text) => Self { file, text, encoding_error: None },
            Err(error) => Self { file, encoding_error: Some(error.to_string()), text: error.lossy },
        }
    }

    /// Checks its size and its module's name, without running it.
    pub(crate) fn check(&self, name: &str) -> Result<(), String> {
        let is_allowed = |c: char| c.is_alphanumeric() || "_-".contains(c);
        let is_plain = (1..=64).contains(&name.len()) && name.chars().all(is_allowed);
        let error = if BUILT_IN.contains(&name) {
            "has the name of a built-in module; rename it".to_owned()
        } else if !is_plain {
            "needs a name of up to 64 letters, digits, hyphens and underscores".to_owned()
        } else if self.text.len() > MAX_FILE_BYTES {
            format!("is larger than {} KiB", MAX_FILE_BYTES >> 10)
        } else if let Some(error) = &self.encoding_error {
            error.clone()
        } else {
            return Ok(());
        };
        Err(format!("{}: {error}", self.file))
    }
}

/// The module that a file is, unless it is hidden or holds type definitions.
fn module_of(file: &str) -> Option<&str> {
    let (name, ending) = file.rsplit_once('.')?;
    (ending.eq_ignore_ascii_case("luau") && !name.starts_with(['.', '#']) && !name.ends_with(".d"))
        .then_some(name)
}

pub(crate) fn of_pack(pack: &Pack) -> BTreeMap<String, ScriptSource> {
    let files = PackFiles::from_archive(pack.archive()).unwrap_or_default();
    let script = |(path, bytes): (&str, &[u8])| {
        let name = module_of(path.strip_prefix("scripts/")?)?.to_owned();
        Some((name, ScriptSource::new(path.to_owned(), bytes)))
    };
    files.iter().filter_map(script).collect()
}

/// A file that cannot be read just now is left out.
pub(crate) fn of_folder(folder: &Path) -> io::Result<BTreeMap<String, ScriptSource>> {
    let script = |entry: std::fs::DirEntry| {
        let name = module_of(entry.file_name().to_str()?)?.to_owned();
        let path = entry.path();
        let file = path.is_file().then(|| std::fs::File::open(&path))?.ok()?;
        let mut bytes = Vec::new();
        file.take(2 * MAX_FILE_BYTES as u64 + 4).read_to_end(&mut bytes).ok()?;
        Some((name, ScriptSource::new(path.display().to_string(), &bytes)))
    };
    Ok(std::fs::read_dir(folder)?.flatten().filter_map(script).collect())
}
