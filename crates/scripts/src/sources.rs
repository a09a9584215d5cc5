//! Where scripts come from: a content pack, a folder, or another engine.

use std::{
    collections::BTreeMap,
    io::{self, Read},
    path::Path,
    sync::Arc,
};

use content::{Files, Pack, Problem};
use serde::{Deserialize, Serialize};

use crate::{api::Reach, runner::Instance};

const FILE_BYTES: usize = 256 << 10;

/// Scripts on one engine, each of which has a thread.
pub(crate) const SCRIPTS: usize = 64;

const BUILT_IN: [&str; 9] =
    ["bots", "scripts", "company", "engine", "orchestrator", "physics", "render", "shelf", "world"];

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Source {
    pub(crate) file: String,
    pub(crate) text: String,
}

impl Source {
    /// Why it cannot be the module `name`, whatever it says.
    pub(crate) fn check(&self, name: &str) -> Result<(), String> {
        let is_plain = !name.is_empty()
            && name.len() <= 64
            && name.chars().all(|c| c.is_alphanumeric() || "_-".contains(c));
        let fault = match () {
            () if BUILT_IN.contains(&name) => {
                "has the name of a built-in module; rename it".to_owned()
            }
            () if !is_plain => {
                "needs a name of up to 64 letters, digits, hyphens and underscores".to_owned()
            }
            () if self.text.len() > FILE_BYTES => {
                format!("is larger than {} KiB", FILE_BYTES >> 10)
            }
            () => return Ok(()),
        };
        Err(format!("{}: {fault}", self.file))
    }
}

/// The module that a file is, unless it is hidden or holds type definitions.
fn module_of(file: &str) -> Option<&str> {
    let (name, ending) = file.rsplit_once('.')?;
    (ending.eq_ignore_ascii_case("luau") && !name.starts_with(['.', '#']) && !name.ends_with(".d"))
        .then_some(name)
}

pub(crate) fn of_pack(pack: &Pack) -> BTreeMap<String, Source> {
    let files = Files::from_archive(pack.archive()).unwrap_or_default();
    let script = |(path, bytes): (&str, &[u8])| {
        let name = module_of(path.strip_prefix("scripts/")?)?.to_owned();
        Some((name, Source { file: path.to_owned(), text: content::decode_text(bytes) }))
    };
    files.iter().filter_map(script).collect()
}

/// A file that cannot be read just now is left out.
pub(crate) fn of_folder(folder: &Path) -> io::Result<BTreeMap<String, Source>> {
    let script = |entry: std::fs::DirEntry| {
        let name = module_of(entry.file_name().to_str()?)?.to_owned();
        let path = entry.path();
        let file = path.is_file().then(|| std::fs::File::open(&path))?.ok()?;
        let mut bytes = Vec::new();
        file.take(2 * FILE_BYTES as u64 + 4).read_to_end(&mut bytes).ok()?;
        Some((
            name,
            Source { file: path.display().to_string(), text: content::decode_text(&bytes) },
        ))
    };
    Ok(std::fs::read_dir(folder)?.flatten().filter_map(script).collect())
}

/// What is wrong with a pack's scripts, as far as loading each shows.
pub fn check(pack: &Arc<Pack>) -> Vec<Problem> {
    let problem = |(name, source): (String, Source)| {
        let fault = Instance::load(
            &source,
            Reach::new(&name, Some(pack.clone()), None),
            &serde_json::json!({}),
        )
        .err()?;
        let rest = fault.strip_prefix(&source.file).unwrap_or(&fault).trim_start_matches(':');
        let (line, message) = rest
            .split_once(':')
            .and_then(|(line, message)| Some((Some(line.parse().ok()?), message)))
            .unwrap_or((None, rest));
        Some(Problem { file: source.file.clone(), line, message: message.trim().to_owned() })
    };
    of_pack(pack).into_iter().filter_map(problem).collect()
}
