//! Reading a pack's files into catalogs, and keeping every problem that turns up.

use std::{collections::BTreeMap, ops::RangeInclusive};

use protocol::limits::{ENTRIES, KINDS};
use serde::de::DeserializeOwned;

use crate::{Catalog, PackFiles, Problem, Problems, TomlDocument, Zone, check::Checker};

/// A file with one table for each thing of a kind.
pub(crate) struct CatalogFile {
    pub(crate) path: &'static str,
    /// What messages call an entry.
    kind: &'static str,
    is_optional: bool,
    entries: RangeInclusive<usize>,
}

const fn required(path: &'static str, kind: &'static str, min: usize, max: usize) -> CatalogFile {
    CatalogFile { path, kind, is_optional: false, entries: min..=max }
}

const fn optional(path: &'static str, kind: &'static str, max: usize) -> CatalogFile {
    CatalogFile { path, kind, is_optional: true, entries: 0..=max }
}

pub(crate) const RULES: &str = "pack.toml";
pub(crate) const SOUNDS: CatalogFile = optional("sounds.toml", "sound", ENTRIES);
pub(crate) const MODELS: CatalogFile = required("models.toml", "model", 0, ENTRIES);
pub(crate) const SKILLS: CatalogFile = required("skills.toml", "skill", 0, KINDS);
pub(crate) const CLASSES: CatalogFile = required("classes.toml", "class", 1, KINDS);
pub(crate) const ITEMS: CatalogFile = optional("items.toml", "item", ENTRIES);
pub(crate) const LOOT: CatalogFile = optional("loot.toml", "loot table", ENTRIES);
pub(crate) const MONSTERS: CatalogFile = required("monsters.toml", "monster", 0, KINDS);
pub(crate) const BODIES: CatalogFile = optional("bodies.toml", "body", KINDS);
pub(crate) const NPCS: CatalogFile = optional("villagers.toml", "villager", ENTRIES);
pub(crate) const QUESTS: CatalogFile = optional("quests.toml", "quest", ENTRIES);

pub(crate) const CATALOGS: [CatalogFile; 10] =
    [SOUNDS, MODELS, SKILLS, CLASSES, ITEMS, LOOT, MONSTERS, BODIES, NPCS, QUESTS];

pub(crate) struct PackReader<'a> {
    files: &'a PackFiles,
    /// Those that were read, for the checks that need the whole pack.
    documents: BTreeMap<String, TomlDocument>,
    problems: Vec<Problem>,
}

impl<'a> PackReader<'a> {
    pub(crate) fn new(files: &'a PackFiles) -> Self {
        Self { files, documents: BTreeMap::new(), problems: Vec::new() }
    }

    /// A file that describes one thing.
    pub(crate) fn single<T: DeserializeOwned>(&mut self, path: &str) -> Option<T> {
        self.open(path)?;
        self.documents[path].recover(&mut self.problems)
    }

    pub(crate) fn catalog<Parsed: DeserializeOwned, T>(
        &mut self,
        file: &CatalogFile,
        load: impl Fn(Parsed, &mut Checker) -> Option<T>,
    ) -> Catalog<T> {
        let path = file.path;
        let mut catalog = Catalog::new(file.kind);
        // A file whose name is wrong only in its case is reported, not passed over.
        if file.is_optional && !self.files.paths().any(|known| known.eq_ignore_ascii_case(path)) {
            return catalog;
        }
        let document = self.open(path).map(|()| &self.documents[path]);
        let entries = document.and_then(|it| it.recover_entries::<Parsed>(&mut self.problems));
        let Some(entries) = entries else {
            catalog.unreadable = true;
            return catalog;
        };
        if !file.entries.contains(&entries.len()) {
            let count = entries.len();
            let (min, max) = file.entries.clone().into_inner();
            let message = format!("has {count} entries; it must have from {min} to {max}");
            self.problems.push(Problem::in_file(self.files.name(path), message));
        }
        for (id, parsed) in entries {
            let item = parsed.and_then(|parsed| load(parsed, &mut self.entry(file, &id)));
            catalog.push(id, item);
        }
        catalog
    }

    /// A catalog whose entries are used as they are written, once `check` has resolved them.
    pub(crate) fn checked<T: DeserializeOwned>(
        &mut self,
        file: &CatalogFile,
        check: impl Fn(&mut T, &mut Checker),
    ) -> Catalog<T> {
        self.catalog(file, |mut entry: T, checker| {
            check(&mut entry, checker);
            Some(entry)
        })
    }

    /// One entry for each file in `zones/`.
    pub(crate) fn zones(&mut self, check: impl Fn(&mut Zone, &mut Checker)) -> Catalog<Zone> {
        let files = self.files;
        let mut zones = Catalog::new("zone");
        for id in files.paths().filter_map(|it| it.strip_prefix("zones/")?.strip_suffix(".toml")) {
            let mut zone: Option<Zone> = self.single(&format!("zones/{id}.toml"));
            zone.iter_mut().for_each(|zone| check(zone, &mut self.zone(id)));
            zones.push(id.to_owned(), zone);
        }
        zones
    }

    /// A check of an entry that has been read.
    pub(crate) fn entry(&mut self, file: &CatalogFile, id: &str) -> Checker<'_> {
        self.file(file.path, &format!("{} \"{id}\"", file.kind)).into_child(id)
    }

    /// A check of a zone that has been read.
    pub(crate) fn zone(&mut self, id: &str) -> Checker<'_> {
        self.file(&format!("zones/{id}.toml"), &format!("zone \"{id}\""))
    }

    /// A check of a whole file that has been read.
    pub(crate) fn file(&mut self, path: &str, subject: &str) -> Checker<'_> {
        Checker::new(&self.documents[path], subject, &mut self.problems)
    }

    pub(crate) fn has_problems(&self) -> bool {
        !self.problems.is_empty()
    }

    /// By file and line.
    pub(crate) fn take_problems(&mut self) -> Vec<Problem> {
        self.problems.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
        std::mem::take(&mut self.problems)
    }

    /// `result`, which only a problem can have left out, or else the problems.
    pub(crate) fn finish<T>(mut self, result: Option<T>) -> Result<T, Problems> {
        result.filter(|_| !self.has_problems()).ok_or_else(|| Problems(self.take_problems()))
    }

    fn open(&mut self, path: &str) -> Option<()> {
        let document = self.files.document(path).map_err(|it| self.problems.push(it)).ok()?;
        self.documents.insert(path.to_owned(), document);
        Some(())
    }
}
