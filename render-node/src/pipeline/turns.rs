//! Taking turns at the render thread.
//!
//! A view composes only once its scene will be drawn soon. On a busy device it therefore waits with
//! nothing in hand, and what it then shows has the latest input in it.

use std::{future::poll_fn, sync::Arc};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio_util::sync::PollSemaphore;

/// Scenes that may be at the render thread at once: enough to keep it busy while the next is
/// composed, which for a GPU's short draws takes more.
const SOFTWARE_DEPTH: usize = 2;
const GPU_DEPTH: usize = 16;

/// Leave to hand the render thread one scene. It passes on when it is dropped.
pub(crate) type Turn = OwnedSemaphorePermit;

/// One view's place in the queue, which is served in order.
pub(crate) struct TurnQueue {
    semaphore: PollSemaphore,
    is_waiting: bool,
    granted: Option<Turn>,
}

impl TurnQueue {
    pub(super) fn new(is_software: bool) -> Self {
        Self::of(Arc::new(Semaphore::new(if is_software { SOFTWARE_DEPTH } else { GPU_DEPTH })))
    }

    fn of(semaphore: Arc<Semaphore>) -> Self {
        Self { semaphore: PollSemaphore::new(semaphore), is_waiting: false, granted: None }
    }

    /// Another view's place in the same queue.
    pub(crate) fn join(&self) -> Self {
        Self::of(self.semaphore.clone_inner())
    }

    pub(crate) fn is_waiting(&self) -> bool {
        self.is_waiting
    }

    /// A turn if one `is_wanted` and free. If none is free, the view must [`TurnQueue::wait`].
    pub(crate) fn take(&mut self, is_wanted: bool) -> Option<Turn> {
        if let Some(turn) = self.granted.take() {
            return is_wanted.then_some(turn);
        }
        if !is_wanted || self.is_waiting {
            return None;
        }
        let turn = self.semaphore.clone_inner().try_acquire_owned().ok();
        self.is_waiting = turn.is_none();
        turn
    }

    /// Until [`TurnQueue::take`] has a turn to give. Cancelling it keeps the view's place.
    pub(crate) async fn wait(&mut self) {
        self.granted = poll_fn(|context| self.semaphore.poll_acquire(context)).await;
        self.is_waiting = false;
    }
}

#[cfg(test)]
mod tests {
    use std::task::{Context, Waker};

    use super::*;

    fn is_granted(queue: &mut TurnQueue) -> bool {
        std::pin::pin!(queue.wait()).poll(&mut Context::from_waker(Waker::noop())).is_ready()
    }

    #[test]
    fn views_are_served_in_order_and_a_turn_that_is_no_longer_wanted_passes_on() {
        let mut busy = TurnQueue::new(true);
        let mut drawing: Vec<_> = std::iter::from_fn(|| busy.join().take(true)).collect();
        let [mut first, mut second] = [busy.join(), busy.join()];
        for queue in [&mut first, &mut second] {
            assert!(queue.take(true).is_none() && queue.is_waiting() && !is_granted(queue));
        }

        drawing.pop();

        assert!(busy.take(true).is_none() && !is_granted(&mut second) && is_granted(&mut first));
        assert!(first.take(false).is_none());
        assert!(is_granted(&mut second) && second.take(true).is_some());
    }
}
