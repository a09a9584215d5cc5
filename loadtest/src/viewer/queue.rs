//! Waiting for a place on a render node.

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

/// Asking this often keeps a place in the orchestrator's queue.
pub(super) const RETRY_INTERVAL: Duration = Duration::from_secs(1);

/// Counts those of a test's viewers who are waiting.
#[derive(Clone, Default)]
pub(crate) struct Queue(Arc<AtomicUsize>);

/// One viewer's stay in the queue, which ends when this is dropped.
pub(super) struct Waiting(Queue);

impl Queue {
    pub(crate) fn waiting(&self) -> usize {
        self.0.load(Ordering::Relaxed)
    }

    pub(super) fn enter(&self) -> Waiting {
        self.0.fetch_add(1, Ordering::Relaxed);
        Waiting(self.clone())
    }
}

impl Drop for Waiting {
    fn drop(&mut self) {
        self.0.0.fetch_sub(1, Ordering::Relaxed);
    }
}
