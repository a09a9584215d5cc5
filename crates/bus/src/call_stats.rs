//! Counting the calls that this engine's modules make.

use std::{
    collections::BTreeMap,
    hash::BuildHasher,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Instant,
};

use parking_lot::Mutex;
use protocol::api::CallTally;
use rustc_hash::FxBuildHasher;

/// Functions that are counted for one caller. A script can make names up without end.
const FUNCTIONS: usize = 256;

/// A function's first calls are all timed, and then one in so many. The clock costs more than a call.
const ALWAYS_TIMED: u64 = 4096;
const TIMED_ONE_IN: u64 = 64;

/// One module's calls to one function.
#[derive(Default)]
pub(crate) struct CallStats {
    module: String,
    function: String,
    count: AtomicU64,
    failures: AtomicU64,
    /// The calls that `nanoseconds` stands for.
    timed: AtomicU64,
    nanoseconds: AtomicU64,
}

/// A call that is being timed, and the calls that it stands for.
pub(crate) struct TimedCall {
    started: Instant,
    weight: u64,
}

impl CallStats {
    #[inline]
    pub(crate) fn begin(&self) -> Option<TimedCall> {
        let count = self.count.fetch_add(1, Relaxed);
        let weight = if count < ALWAYS_TIMED { 1 } else { TIMED_ONE_IN };
        count.is_multiple_of(weight).then(|| TimedCall { started: Instant::now(), weight })
    }

    #[inline]
    pub(crate) fn end(&self, timed: Option<TimedCall>, has_failed: bool) {
        if has_failed {
            self.failures.fetch_add(1, Relaxed);
        }
        if let Some(TimedCall { started, weight }) = timed {
            self.timed.fetch_add(weight, Relaxed);
            self.nanoseconds.fetch_add(started.elapsed().as_nanos() as u64 * weight, Relaxed);
        }
    }
}

/// One module's calls: a hash table that only grows, and so is read without a lock.
pub(crate) struct CallerStats([OnceLock<Box<CallStats>>; FUNCTIONS]);

impl CallerStats {
    /// `None` once the table is full.
    #[inline]
    pub(crate) fn of(&self, module: &str, function: &str) -> Option<&CallStats> {
        let first = FxBuildHasher.hash_one(function) as usize % FUNCTIONS;
        let new = || {
            Box::new(CallStats {
                module: module.into(),
                function: function.into(),
                ..Default::default()
            })
        };
        let mut slots =
            (first..first + FUNCTIONS).map(|slot| &**self.0[slot % FUNCTIONS].get_or_init(new));
        slots.find(|stats| stats.function == function && stats.module == module)
    }
}

/// By the calling module.
#[derive(Default)]
pub(crate) struct CallStatsTable(Mutex<BTreeMap<String, Arc<CallerStats>>>);

impl CallStatsTable {
    pub(crate) fn of(&self, caller: &str) -> Arc<CallerStats> {
        let empty = || Arc::new(CallerStats([const { OnceLock::new() }; FUNCTIONS]));
        self.0.lock().entry(caller.to_owned()).or_insert_with(empty).clone()
    }

    pub(crate) fn describe(&self) -> Vec<CallTally> {
        let mut tallies = Vec::new();
        for (caller, table) in self.0.lock().iter() {
            tallies.extend(table.0.iter().filter_map(OnceLock::get).map(|stats| CallTally {
                caller: caller.clone(),
                module: stats.module.clone(),
                function: stats.function.clone(),
                count: stats.count.load(Relaxed),
                failures: stats.failures.load(Relaxed),
                mean_us: (stats.nanoseconds.load(Relaxed) / stats.timed.load(Relaxed).max(1))
                    as f64
                    / 1000.0,
            }));
        }
        tallies
    }
}
