//! Something that is slow to make, and that several tests can use at once.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;

/// For a `static`. The value is dropped as soon as no test holds it, so nothing outlives the tests.
/// It must keep no file in a scratch folder, since those go with the test that made them.
pub(crate) struct SharedFixture<T> {
    current: Mutex<Weak<T>>,
}

impl<T> SharedFixture<T> {
    pub(crate) const fn new() -> Self {
        Self { current: Mutex::new(Weak::new()) }
    }

    pub(crate) fn get_or_make(&self, make: impl FnOnce() -> T) -> Arc<T> {
        let mut current = self.current.lock();
        let value = current.upgrade().unwrap_or_else(|| Arc::new(make()));
        *current = Arc::downgrade(&value);
        value
    }
}
