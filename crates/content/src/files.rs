//! A pack's files, wherever they came from.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs, io,
    path::Path,
    sync::Arc,
};

use include_dir::{Dir, include_dir};
use parking_lot::Mutex;
use protocol::limits::{PACK_BYTES, PACK_FILES};
use serde_bytes::ByteBuf;

use crate::{Problem, TomlDocument};

static BUNDLED: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../content");

/// Files by their path within the pack, with `/` between folders.
#[derive(Clone, Debug, Default)]
pub struct PackFiles {
    /// What messages put before a path.
    folder: String,
    contents: BTreeMap<String, ByteBuf>,
    /// The paths that have been asked for.
    used: Arc<Mutex<BTreeSet<String>>>,
}

impl PackFiles {
    /// The game that is built into the program.
    pub fn bundled() -> Self {
        let mut files = Self { folder: "content/".into(), ..Self::default() };
        let mut folders = vec![&BUNDLED];
        while let Some(folder) = folders.pop() {
            folders.extend(folder.dirs());
            for file in folder.files() {
                files.insert(&file.path().to_string_lossy(), file.contents());
            }
        }
        files
    }

    /// Everything under `folder`, apart from hidden files.
    pub fn read(folder: &Path) -> Result<Self, Problem> {
        let unreadable = |path: &Path, error: io::Error| {
            Problem::in_file(path.display(), format!("cannot be read: {error}"))
        };
        let root = folder.canonicalize().map_err(|error| unreadable(folder, error))?;
        let mut files = Self { folder: folder.join("").display().to_string(), ..Self::default() };
        let mut pending = vec![folder.to_owned()];
        let mut total_bytes = 0;
        let mut entries = 0;
        while let Some(path) = pending.pop() {
            let failed = |error| unreadable(&path, error);
            let refuse = |message: &str| Problem::in_file(path.display(), message);
            let real = path.canonicalize().map_err(failed)?;
            if !real.starts_with(&root) {
                return Err(refuse("is a link that leaves the pack; copy the file in"));
            }
            if real.is_dir() {
                for entry in fs::read_dir(&path).map_err(failed)? {
                    let entry = entry.map_err(failed)?;
                    entries += 1;
                    if entries > PACK_FILES {
                        let limit = format!("{PACK_FILES} files and folders");
                        return Err(refuse(&format!("gives the pack more than {limit}")));
                    }
                    if !entry.file_name().as_encoded_bytes().starts_with(b".") {
                        pending.push(entry.path());
                    }
                }
            } else if real.is_file() {
                total_bytes += real.metadata().map_err(failed)?.len();
                if total_bytes > PACK_BYTES as u64 {
                    let mib = PACK_BYTES >> 20;
                    return Err(refuse(&format!("makes the pack larger than {mib} MiB")));
                }
                let name = path.strip_prefix(folder).unwrap_or(&path).to_string_lossy();
                files.insert(&name, fs::read(&path).map_err(failed)?);
            }
        }
        Ok(files)
    }

    /// Adds or replaces a file.
    pub fn insert(&mut self, path: &str, contents: impl Into<Vec<u8>>) {
        self.contents.insert(path.to_owned(), ByteBuf::from(contents.into()));
    }

    /// Takes a file out, if it is there.
    pub fn remove(&mut self, path: &str) {
        self.contents.remove(path);
    }

    /// Each file's path and contents.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.contents.iter().map(|(path, bytes)| (path.as_str(), &bytes[..]))
    }

    /// The same bytes for the same files, on any machine.
    pub fn to_archive(&self) -> Vec<u8> {
        rmp_serde::to_vec(&self.contents).expect("files are plain data")
    }

    pub fn from_archive(archive: &[u8]) -> Result<Self, Problem> {
        let contents = rmp_serde::from_slice(archive)
            .map_err(|error| Problem::in_file("the realm's pack", error))?;
        let mut files = Self { contents, ..Self::default() };
        files.migrate_text();
        Ok(files)
    }

    /// Release 0.1.0 stored packs, in databases and recordings, whose text it read as Windows-1252.
    fn migrate_text(&mut self) {
        for (path, bytes) in &mut self.contents {
            let is_text = [".toml", ".txt", ".luau", ".gltf"]
                .iter()
                .any(|end| path.to_lowercase().ends_with(end));
            if is_text && protocol::decode_text(bytes).is_err() {
                *bytes = encoding_rs::WINDOWS_1252.decode(bytes).0.into_owned().into_bytes().into();
            }
        }
    }

    pub(crate) fn paths(&self) -> impl Iterator<Item = &str> {
        self.contents.keys().map(String::as_str)
    }

    /// The paths of the files that nothing has asked for since the last call.
    pub(crate) fn take_unused(&self) -> impl Iterator<Item = &str> {
        let used = std::mem::take(&mut *self.used.lock());
        self.paths().filter(move |path| !used.contains(*path))
    }

    /// How a message names the file at `path`.
    pub(crate) fn name(&self, path: &str) -> String {
        format!("{}{path}", self.folder)
    }

    /// The file at a path that someone wrote. The error continues a sentence about that path.
    pub(crate) fn get(&self, path: &str) -> Result<&[u8], String> {
        let path = normalise(path)?;
        self.used.lock().insert(path.clone());
        self.contents.get(&path).map(|bytes| &bytes[..]).ok_or_else(|| {
            let known = self.paths().find(|known| known.eq_ignore_ascii_case(&path));
            let hint = known.map(|known| format!("; \"{known}\" is, and letter case matters"));
            format!("is not in the pack{}", hint.unwrap_or_default())
        })
    }

    /// A file that the one at `path` names. The error continues a sentence about that name.
    pub(crate) fn sibling(&self, path: &str, name: &str) -> Result<Vec<u8>, String> {
        match name.starts_with(['/', '\\']) {
            true => normalise(name).map(String::into_bytes),
            false => Ok(self.get(&format!("{path}/../{name}"))?.to_vec()),
        }
    }

    pub(crate) fn document(&self, path: &str) -> Result<TomlDocument, Problem> {
        let bytes = self.get(path).map_err(|reason| Problem::in_file(self.name(path), reason))?;
        TomlDocument::new(self.name(path), bytes)
    }
}

const OUTSIDE: &str = "leaves the pack; copy the file in and use a relative path";

/// `path` without backslashes, provided that it is relative.
pub(crate) fn relative(path: &str) -> Result<String, String> {
    let is_absolute = path.starts_with(['/', '\\']) || path.contains(':');
    if is_absolute { Err(OUTSIDE.to_owned()) } else { Ok(path.replace('\\', "/")) }
}

/// `path` without `.`, `..` or backslashes, provided that it stays within the pack.
pub(crate) fn normalise(path: &str) -> Result<String, String> {
    let path = relative(path)?;
    let mut steps = Vec::new();
    for step in path.split('/') {
        match step {
            "" | "." => {}
            ".." => _ = steps.pop().ok_or(OUTSIDE)?,
            step => steps.push(step),
        }
    }
    Ok(steps.join("/"))
}
