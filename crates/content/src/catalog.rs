//! Things of one kind, found by their id in files and by their position at run time.

use std::{marker::PhantomData, ops::Index};

use serde::Deserialize;

/// One file's entries, in the file's order.
#[derive(Debug)]
pub struct Catalog<T> {
    ids: Vec<String>,
    items: Vec<T>,
    /// Entries that failed to load. A reference to one is not a second problem.
    pub(crate) broken: Vec<String>,
    /// The file itself failed, so no reference into it can be judged.
    pub(crate) unreadable: bool,
}

impl<T> Default for Catalog<T> {
    fn default() -> Self {
        Self { ids: Vec::new(), items: Vec::new(), broken: Vec::new(), unreadable: false }
    }
}

impl<T> Catalog<T> {
    pub(crate) fn push(&mut self, id: String, item: Option<T>) {
        match item {
            Some(item) => {
                self.ids.push(id);
                self.items.push(item);
            }
            None => self.broken.push(id),
        }
    }

    pub fn position(&self, id: &str) -> Option<usize> {
        self.ids.iter().position(|known| known == id)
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

impl<T> Index<u8> for Catalog<T> {
    type Output = T;

    #[inline]
    fn index(&self, index: u8) -> &T {
        &self.items[usize::from(index)]
    }
}

impl<T> Index<&Ref<T>> for Catalog<T> {
    type Output = T;

    #[inline]
    fn index(&self, reference: &Ref<T>) -> &T {
        &self.items[reference.index]
    }
}

/// An id that names a `T`. In a loaded pack it is resolved.
#[derive(Debug, Deserialize)]
#[serde(from = "String", bound = "")]
pub struct Ref<T> {
    pub(crate) id: String,
    pub(crate) index: usize,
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
        Self { id, index: 0, kind: PhantomData }
    }
}
