//! Backpressure from the render thread.
//!
//! A view composes only once its scene will be drawn soon. On a busy device it therefore waits
//! before composing, and what it then shows has the latest input in it.

use std::future::poll_fn;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio_util::sync::PollSemaphore;

/// Scenes that may be at the render thread at once: enough to keep it busy while the next is
/// composed, which for a GPU's short draws takes more.
const SOFTWARE_DEPTH: usize = 2;
const GPU_DEPTH: usize = 16;

/// Permission to hand the render thread one scene. It passes on when it is dropped.
pub(crate) type RenderPermit = OwnedSemaphorePermit;

/// One view's handle on the queue, which is served in order.
pub(crate) struct PermitQueue {
    semaphore: PollSemaphore,
    pub(crate) is_waiting: bool,
    granted: Option<RenderPermit>,
}

impl PermitQueue {
    pub(super) fn new(is_software: bool) -> Self {
        let semaphore = Semaphore::new(if is_software { SOFTWARE_DEPTH } else { GPU_DEPTH });
        Self { semaphore: PollSemaphore::new(semaphore.into()), is_waiting: false, granted: None }
    }

    /// Another view's handle on the same queue.
    pub(crate) fn join(&self) -> Self {
        Self { semaphore: self.semaphore.clone(), is_waiting: false, granted: None }
    }

    /// A permit if one `is_wanted` and free. If none is free, the view must [`PermitQueue::wait`].
    pub(crate) fn take(&mut self, is_wanted: bool) -> Option<RenderPermit> {
        if let Some(permit) = self.granted.take() {
            return is_wanted.then_some(permit);
        }
        if !is_wanted || self.is_waiting {
            return None;
        }
        let permit = self.semaphore.clone_inner().try_acquire_owned().ok();
        self.is_waiting = permit.is_none();
        permit
    }

    /// Until [`PermitQueue::take`] has a permit to give. Cancelling it keeps the view's position.
    pub(crate) async fn wait(&mut self) {
        self.granted = poll_fn(|context| self.semaphore.poll_acquire(context)).await;
        self.is_waiting = false;
    }
}

#[cfg(test)]
mod tests {
    use std::task::{Context, Waker};

    use super::*;

    fn is_granted(queue: &mut PermitQueue) -> bool {
        std::pin::pin!(queue.wait()).poll(&mut Context::from_waker(Waker::noop())).is_ready()
    }

    #[test]
    fn views_are_served_in_order_and_a_permit_that_is_no_longer_wanted_passes_on() {
        let mut busy = PermitQueue::new(true);
        let mut drawing: Vec<_> = std::iter::from_fn(|| busy.join().take(true)).collect();
        let [mut first, mut second] = [busy.join(), busy.join()];
        for queue in [&mut first, &mut second] {
            assert!(queue.take(true).is_none() && queue.is_waiting && !is_granted(queue));
        }

        drawing.pop();

        assert!(busy.take(true).is_none() && !is_granted(&mut second) && is_granted(&mut first));
        assert!(first.take(false).is_none());
        assert!(is_granted(&mut second) && second.take(true).is_some());
    }
}
