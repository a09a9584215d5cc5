//! Waiting to be admitted to a render node.

use std::{
    sync::{Arc, Weak},
    time::Duration,
};

/// Asking this often keeps a position in the orchestrator's queue.
pub(super) const RETRY_INTERVAL: Duration = Duration::from_secs(1);

/// Counts those of a test's viewers who are waiting.
#[derive(Clone, Default)]
pub(crate) struct QueueCounter(Arc<()>);

impl QueueCounter {
    pub(crate) fn waiting(&self) -> usize {
        Arc::weak_count(&self.0)
    }

    /// A viewer counts as waiting until it drops the guard.
    pub(super) fn enter(&self) -> Weak<()> {
        Arc::downgrade(&self.0)
    }
}
