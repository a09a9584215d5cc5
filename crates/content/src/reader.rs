//! Reading a pack's files into catalogs, and keeping every problem that turns up.

use std::{collections::BTreeMap, ops::RangeInclusive};

use protocol::limits::{ENTRIES, KINDS};
use serde::de::DeserializeOwned;

use crate::{Catalog, Document, Files, Problem, Problems, check::Check};

/// A file with one table for each thing of a kind.
pub(crate) struct Listing {
    path: &'static str,
    /// What messages call an entry.
    kind: &'static str,
    is_optional: bool,
    entries: RangeInclusive<usize>,
}

const fn required(path: &'static str, kind: &'static str, least: usize, most: usize) -> Listing {
    Listing { path, kind, is_optional: false, entries: least..=most }
}

const fn optional(path: &'static str, kind: &'static str) -> Listing {
    Listing { path, kind, is_optional: true, entries: 0..=ENTRIES }
}

pub(crate) const RULES: &str = "pack.toml";
pub(crate) const SOUNDS: Listing = optional("sounds.toml", "sound");
pub(crate) const MODELS: Listing = required("models.toml", "model", 0, ENTRIES);
pub(crate) const SKILLS: Listing = required("skills.toml", "skill", 0, KINDS);
pub(crate) const CLASSES: Listing = required("classes.toml", "class", 1, KINDS);
pub(crate) const ITEMS: Listing = optional("items.toml", "item");
pub(crate) const LOOT: Listing = optional("loot.toml", "loot table");
pub(crate) const MONSTERS: Listing = required("monsters.toml", "monster", 0, KINDS);
pub(crate) const BODIES: Listing =
    Listing { is_optional: true, ..required("bodies.toml", "body", 0, KINDS) };
pub(crate) const VILLAGERS: Listing = optional("villagers.toml", "villager");
pub(crate) const QUESTS: Listing = optional("quests.toml", "quest");

pub(crate) struct Reader<'a> {
    files: &'a Files,
    /// Those that were read, for the checks that need the whole pack.
    documents: BTreeMap<String, Document>,
    problems: Vec<Problem>,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(files: &'a Files) -> Self {
        Self { files, documents: BTreeMap::new(), problems: Vec::new() }
    }

    /// A file that describes one thing.
    pub(crate) fn whole<T: DeserializeOwned>(&mut self, path: &str) -> Option<T> {
        self.open(path)?;
        self.documents[path].salvage(&mut self.problems)
    }

    pub(crate) fn catalog<Written: DeserializeOwned, T>(
        &mut self,
        listing: &Listing,
        load: impl Fn(Written, &mut Check) -> Option<T>,
    ) -> Catalog<T> {
        let path = listing.path;
        let mut catalog = Catalog::default();
        // A file whose name is wrong only in its case is reported, not passed over.
        if listing.is_optional && !self.files.paths().any(|known| known.eq_ignore_ascii_case(path))
        {
            return catalog;
        }
        let entries = self
            .open(path)
            .and_then(|()| self.documents[path].salvage_entries::<Written>(&mut self.problems));
        let Some(entries) = entries else {
            catalog.unreadable = true;
            return catalog;
        };
        if !listing.entries.contains(&entries.len()) {
            let count = entries.len();
            let least = listing.entries.start();
            let most = listing.entries.end();
            let message = format!("has {count} entries; it must have from {least} to {most}");
            self.problems.push(Problem::in_file(self.files.name(path), message));
        }
        for (id, written) in entries {
            let item = written.and_then(|written| load(written, &mut self.entry(listing, &id)));
            catalog.push(id, item);
        }
        catalog
    }

    /// One entry for each file in `zones/`.
    pub(crate) fn zones<T: DeserializeOwned>(
        &mut self,
        checked: impl Fn(T, &mut Check) -> T,
    ) -> Catalog<T> {
        let files = self.files;
        let mut zones = Catalog::default();
        for path in files.paths() {
            if let Some(id) =
                path.strip_prefix("zones/").and_then(|name| name.strip_suffix(".toml"))
            {
                let zone = self.whole(path).map(|zone| checked(zone, &mut self.zone(id)));
                zones.push(id.to_owned(), zone);
            }
        }
        zones
    }

    /// A check of an entry that has been read.
    pub(crate) fn entry(&mut self, listing: &Listing, id: &str) -> Check<'_> {
        Check::of_entry(&self.documents[listing.path], listing.kind, id, &mut self.problems)
    }

    /// A check of a zone that has been read.
    pub(crate) fn zone(&mut self, id: &str) -> Check<'_> {
        self.file(&format!("zones/{id}.toml"), &format!("zone \"{id}\""))
    }

    /// A check of a whole file that has been read.
    pub(crate) fn file(&mut self, path: &str, subject: &str) -> Check<'_> {
        Check::new(&self.documents[path], subject, &mut self.problems)
    }

    /// `result`, which only a problem can have left out, or else the problems by file and line.
    pub(crate) fn finish<T>(mut self, result: Option<T>) -> Result<T, Problems> {
        self.problems.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
        result.filter(|_| self.problems.is_empty()).ok_or(Problems(self.problems))
    }

    fn open(&mut self, path: &str) -> Option<()> {
        let document =
            self.files.document(path).map_err(|problem| self.problems.push(problem)).ok()?;
        self.documents.insert(path.to_owned(), document);
        Some(())
    }
}
