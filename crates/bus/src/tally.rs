//! Counting the calls that this engine's modules make.

use std::{
    collections::BTreeMap,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use protocol::api::CallTally;

/// Functions that are counted for one caller. A script can make names up without end.
const FUNCTIONS: usize = 256;

/// One call in this many through a resolved handle is timed. The clock costs more than the call.
const SAMPLED: u64 = 256;

#[derive(Default)]
pub(crate) struct Tally {
    count: AtomicU64,
    failures: AtomicU64,
    timed: AtomicU64,
    nanoseconds: AtomicU64,
}

impl Tally {
    pub(crate) fn record(&self, took: Duration, worked: bool) {
        self.count.fetch_add(1, Relaxed);
        self.failures.fetch_add((!worked).into(), Relaxed);
        self.time(took);
    }

    #[inline]
    pub(crate) fn sample<T>(&self, call: impl FnOnce() -> T) -> T {
        let started = self.count.fetch_add(1, Relaxed).is_multiple_of(SAMPLED).then(Instant::now);
        let reply = call();
        started.inspect(|started| self.time(started.elapsed()));
        reply
    }

    fn time(&self, took: Duration) {
        self.timed.fetch_add(1, Relaxed);
        self.nanoseconds.fetch_add(took.as_nanos() as u64, Relaxed);
    }
}

/// A module and a function, with the calls to it.
type Edge = (String, String, Arc<Tally>);

/// By the calling module.
#[derive(Default)]
pub(crate) struct Tallies(Mutex<BTreeMap<Arc<str>, Vec<Edge>>>);

impl Tallies {
    pub(crate) fn of(&self, caller: &Arc<str>, module: &str, function: &str) -> Arc<Tally> {
        let mut callers = self.0.lock();
        let edges = callers.entry(caller.clone()).or_default();
        if let Some((.., tally)) = edges.iter().find(|edge| edge.1 == function && edge.0 == module)
        {
            return tally.clone();
        }
        let tally = Arc::<Tally>::default();
        if edges.len() < FUNCTIONS {
            edges.push((module.to_owned(), function.to_owned(), tally.clone()));
        }
        tally
    }

    pub(crate) fn describe(&self) -> Vec<CallTally> {
        let callers = self.0.lock();
        let edges =
            callers.iter().flat_map(|(caller, edges)| edges.iter().map(move |edge| (caller, edge)));
        let describe = |(caller, (module, function, tally)): (&Arc<str>, &Edge)| CallTally {
            caller: caller.to_string(),
            module: module.clone(),
            function: function.clone(),
            count: tally.count.load(Relaxed),
            failures: tally.failures.load(Relaxed),
            mean_us: (tally.nanoseconds.load(Relaxed) / tally.timed.load(Relaxed).max(1)) as f64
                / 1000.0,
        };
        edges.map(describe).collect()
    }
}
