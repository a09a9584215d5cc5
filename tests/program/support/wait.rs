//! Waiting for a condition, and racing.

use std::{
    panic::resume_unwind,
    sync::Barrier,
    thread,
    time::{Duration, Instant},
};

/// Generous, because CI renders, encodes and decodes in software on a few shared cores.
pub(crate) const DEADLINE: Duration = Duration::from_secs(60);

/// A check often starts a process, so the pauses between checks grow from the first to the longest.
const FIRST_PAUSE: Duration = Duration::from_millis(10);
const LONGEST_PAUSE: Duration = Duration::from_millis(100);

/// Polls until `check` holds. `what` names it in a failure.
#[track_caller]
pub(crate) fn until(what: &str, mut check: impl FnMut() -> bool) {
    until_some(what, || check().then_some(()));
}

/// Polls until `check` gives something, and returns that.
#[track_caller]
pub(crate) fn until_some<T>(what: &str, check: impl FnMut() -> Option<T>) -> T {
    until_some_within(DEADLINE, what, check)
}

#[track_caller]
pub(crate) fn until_some_within<T>(
    deadline: Duration,
    what: &str,
    mut check: impl FnMut() -> Option<T>,
) -> T {
    let start = Instant::now();
    let mut pause = FIRST_PAUSE;
    loop {
        if let Some(found) = check() {
            return found;
        }
        assert!(start.elapsed() < deadline, "waited {deadline:?} for {what}");
        thread::sleep(pause);
        pause = LONGEST_PAUSE.min(pause * 2);
    }
}

/// Calls `call` with each index below `count`, all at once, and gives the results in that order.
pub(crate) fn race<T: Send>(count: usize, call: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let start = Barrier::new(count);
    let racer = &|index: usize| {
        start.wait();
        call(index)
    };
    thread::scope(|scope| {
        let threads: Vec<_> = (0..count).map(|index| scope.spawn(move || racer(index))).collect();
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap_or_else(|panic| resume_unwind(panic)))
            .collect()
    })
}
