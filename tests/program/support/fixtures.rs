//! What a released version wrote: a database, a pack and a recording. Never edit one.

use std::io::Read;

use flate2::read::GzDecoder;
use serde_json::Value;

use super::files::{in_repository, names_in, read_bytes, read_json, scratch_folder, write_file};

pub(crate) const FIXTURES: &str = "tests/compatibility/fixtures";

pub(crate) struct Fixture {
    pub(crate) pack: String,
    /// A new folder with `realm.db` and `run.rec`.
    pub(crate) files: String,
    /// What a later version must find in them.
    pub(crate) facts: Value,
}

impl Fixture {
    pub(crate) fn of(version: &str) -> Self {
        let folder = in_repository(&format!("{FIXTURES}/{version}"));
        let files = scratch_folder();
        for name in names_in(&folder) {
            let Some(plain_name) = name.strip_suffix(".gz") else { continue };
            let compressed = read_bytes(&format!("{folder}/{name}"));
            let mut bytes = Vec::new();
            GzDecoder::new(compressed.as_slice()).read_to_end(&mut bytes).unwrap();
            write_file(&format!("{files}/{plain_name}"), bytes);
        }
        Self {
            pack: format!("{folder}/pack"),
            files,
            facts: read_json(&format!("{folder}/facts.json")),
        }
    }

    pub(crate) fn all() -> Vec<Self> {
        let versions = names_in(&in_repository(FIXTURES));
        assert!(!versions.is_empty());
        versions.iter().map(|version| Self::of(version)).collect()
    }
}
