//! Temporary files, the repository's own, and other people's. Paths are strings, as on a command line.

use std::{
    env, fs,
    io::{Write, stderr},
    path::Path,
};

use serde_json::Value;
use tempfile::TempDir;

thread_local! {
    /// Each test has a thread of its own, so this goes when the test ends, after its processes.
    static SCRATCH: TempDir = TempDir::with_prefix("realmcast-").unwrap();
}

/// A new empty folder, which lasts as long as the calling thread.
pub(crate) fn scratch_folder() -> String {
    let folder = SCRATCH.with(|root| TempDir::with_prefix_in("test-", root.path()).unwrap().keep());
    folder.to_str().unwrap().to_owned()
}

/// A new folder that holds one file.
pub(crate) fn scratch_folder_with(name: &str, contents: impl AsRef<[u8]>) -> String {
    let folder = scratch_folder();
    write_file(&format!("{folder}/{name}"), contents);
    folder
}

/// The path of a file that does not exist yet.
pub(crate) fn scratch_path(name: &str) -> String {
    format!("{}/{name}", scratch_folder())
}

/// The path of a new file.
pub(crate) fn scratch_file(name: &str, contents: impl AsRef<[u8]>) -> String {
    format!("{}/{name}", scratch_folder_with(name, contents))
}

/// Makes the folders above it too.
pub(crate) fn write_file(path: &str, contents: impl AsRef<[u8]>) {
    fs::create_dir_all(Path::new(path).parent().unwrap()).unwrap();
    fs::write(path, contents).unwrap();
}

pub(crate) fn read_bytes(path: &str) -> Vec<u8> {
    fs::read(path).unwrap_or_else(|error| panic!("{path}: {error}"))
}

pub(crate) fn read_text(path: &str) -> String {
    String::from_utf8(read_bytes(path)).unwrap()
}

pub(crate) fn read_json(path: &str) -> Value {
    serde_json::from_slice(&read_bytes(path)).unwrap()
}

pub(crate) fn exists(path: &str) -> bool {
    Path::new(path).exists()
}

/// The names in a folder, sorted.
pub(crate) fn names_in(folder: &str) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    let mut names: Vec<String> =
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

pub(crate) fn copy_folder(from: &str, to: &str) {
    for name in names_in(from) {
        let source = format!("{from}/{name}");
        let target = format!("{to}/{name}");
        if Path::new(&source).is_dir() {
            copy_folder(&source, &target);
        } else {
            write_file(&target, read_bytes(&source));
        }
    }
}

/// The full path of something in the repository.
pub(crate) fn in_repository(path: &str) -> String {
    format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))
}

/// Says why the calling test is about to return without testing anything.
pub(crate) fn skip(reason: &str) {
    let thread = std::thread::current();
    // Written directly, since the test runner hides what a passing test prints.
    _ = writeln!(stderr(), "SKIPPED {}: {reason}", thread.name().unwrap_or("a test"));
}

/// A file or folder from outside the project. Without `REALMCAST_TEST_DATA`, its test is skipped.
pub(crate) fn sample(name: &str) -> Option<String> {
    let folder = env::var("REALMCAST_TEST_DATA").ok().filter(|folder| !folder.is_empty());
    if folder.is_none() {
        skip("REALMCAST_TEST_DATA is not set");
    }
    let path = std::path::absolute(folder?).unwrap().join(name);
    Some(path.to_str().unwrap().to_owned())
}
