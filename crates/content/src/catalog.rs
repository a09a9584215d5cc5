//! Things of one kind, found by their id in files and by their position at run time.

use std::{collections::BTreeMap, marker::PhantomData, ops::Index};

use serde::Deserialize;

/// One file's entries, in the file's order.
#[derive(Debug)]
pub struct Catalog<T> {
    /// What messages call an entry.
    pub(crate) kind: &'static str,
    ids: Vec<String>,
    positions: BTreeMap<String, usize>,
    items: Vec<T>,
    /// Positions by the former ids that entries list under `replaces`.
    pub(crate) former_ids: BTreeMap<String, usize>,
    /// Entries that failed to load. A reference to one is not a second problem.
    pub(crate) broken: Vec<String>,
    /// The file itself failed, so no reference into it can be judged.
    pub(crate) unreadable: bool,
}

impl<T> Catalog<T> {
    pub(crate) fn new(kind: &'static str) -> Self {
        Self {
            kind,
            ids: Vec::new(),
            positions: BTreeMap::new(),
            items: Vec::new(),
            former_ids: BTreeMap::new(),
            broken: Vec::new(),
            unreadable: false,
        }
    }

    pub(crate) fn push(&mut self, id: String, item: Option<T>) {
        match item {
            Some(item) => {
                self.positions.insert(id.clone(), self.ids.len());
                self.ids.push(id);
                self.items.push(item);
            }
            None => self.broken.push(id),
        }
    }

    /// The ids alone, against which the entries' references to each other are resolved.
    pub(crate) fn ids_only(&self) -> Self {
        Self {
            ids: self.ids.clone(),
            positions: self.positions.clone(),
            broken: self.broken.clone(),
            unreadable: self.unreadable,
            ..Self::new(self.kind)
        }
    }

    /// Whether every entry loaded, so that what is not here is not in the file either.
    pub(crate) fn is_complete(&self) -> bool {
        !self.unreadable && self.broken.is_empty()
    }

    /// What `reference` names, in a pack that may have problems.
    #[inline]
    pub(crate) fn get(&self, reference: &Ref<T>) -> Option<&T> {
        self.items.get(reference.index).filter(|_| !reference.is_dangling)
    }

    pub(crate) fn entries(&self) -> impl Iterator<Item = (&str, &T)> {
        self.ids.iter().map(String::as_str).zip(&self.items)
    }

    pub(crate) fn entries_mut(&mut self) -> impl Iterator<Item = (&str, &mut T)> {
        self.ids.iter().map(String::as_str).zip(&mut self.items)
    }

    pub fn position(&self, id: &str) -> Option<usize> {
        self.positions.get(id).copied()
    }

    /// The position of the entry that a stored `id` stands for now, which may have replaced it.
    pub fn position_of_stored(&self, id: &str) -> Option<usize> {
        self.position(id).or_else(|| self.former_ids.get(id).copied())
    }

    pub fn find(&self, id: &str) -> Option<&T> {
        self.position(id).map(|index| &self.items[index])
    }

    pub fn ids(&self) -> &[String] {
        &self.ids
    }

    pub fn items(&self) -> &[T] {
        &self.items
    }

    /// For benchmarks that adjust a pack's numbers. The pack's hash does not follow.
    pub fn items_mut(&mut self) -> &mut [T] {
        &mut self.items
    }
}

/// By a position, or by a [`Ref`].
impl<T, Position: Into<usize>> Index<Position> for Catalog<T> {
    type Output = T;

    #[inline]
    fn index(&self, position: Position) -> &T {
        let position: usize = position.into();
        &self.items[position]
    }
}

/// An id that names a `T`. In a loaded pack it is resolved.
#[derive(Debug, Deserialize)]
#[serde(from = "String", bound = "")]
pub struct Ref<T> {
    pub(crate) id: String,
    /// While it dangles, the entry that was probably meant, if any, so that a typo is one problem.
    pub(crate) index: usize,
    pub(crate) is_dangling: bool,
    kind: PhantomData<fn() -> T>,
}

impl<T> Ref<T> {
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The position in its [`Catalog`].
    #[inline]
    pub fn index(&self) -> usize {
        self.index
    }
}

impl<T> From<String> for Ref<T> {
    fn from(id: String) -> Self {
        Self { id, index: usize::MAX, is_dangling: true, kind: PhantomData }
    }
}

impl<T> From<&Ref<T>> for usize {
    #[inline]
    fn from(reference: &Ref<T>) -> Self {
        reference.index
    }
}

impl<T> Clone for Ref<T> {
    fn clone(&self) -> Self {
        Self { id: self.id.clone(), ..*self }
    }
}
