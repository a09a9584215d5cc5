//! Counting the calls that this engine's modules make.

use std::{
    collections::BTreeMap,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Instant,
};

use parking_lot::Mutex;
use protocol::api::CallTally;

/// Functions that are counted for one caller. A script can make names up without end.
const FUNCTIONS: usize = 256;

/// A function's first calls are all timed, and then one in so many. The clock costs more than a call.
const ALWAYS_TIMED: u64 = 4096;
const TIMED_ONE_IN: u64 = 256;

/// One module's calls to one function.
#[derive(Default)]
pub(crate) struct CallStats {
    id: u64,
    module: String,
    function: String,
    count: AtomicU64,
    failures: AtomicU64,
    /// The calls that `nanoseconds` stands for.
    timed: AtomicU64,
    nanoseconds: AtomicU64,
}

/// A call that is under way.
pub(crate) struct CountedCall<'a> {
    stats: Option<&'a CallStats>,
    /// If it is timed: when it began, and the calls that it stands for.
    timing: Option<(Instant, u64)>,
}

impl CountedCall<'_> {
    #[inline]
    pub(crate) fn end(self, has_failed: bool) {
        let Some(stats) = self.stats else { return };
        if has_failed {
            stats.failures.fetch_add(1, Relaxed);
        }
        if let Some((started, weight)) = self.timing {
            stats.timed.fetch_add(weight, Relaxed);
            stats.nanoseconds.fetch_add(started.elapsed().as_nanos() as u64 * weight, Relaxed);
        }
    }
}

/// One module's calls: a hash table that only grows, and so is read without a lock.
pub(crate) struct CallerStats([OnceLock<Box<CallStats>>; FUNCTIONS]);

impl CallerStats {
    /// Once the table is full, a further function's calls go uncounted.
    #[inline]
    pub(crate) fn begin(&self, id: u64, module: &str, function: &str) -> CountedCall<'_> {
        let first = id as usize % FUNCTIONS;
        let new = || {
            Box::new(CallStats {
                id,
                module: module.into(),
                function: function.into(),
                ..Default::default()
            })
        };
        let mut slots =
            (first..first + FUNCTIONS).map(|slot| &**self.0[slot % FUNCTIONS].get_or_init(new));
        let stats = slots.find(|stats| stats.id == id);
        let timing = stats.and_then(|stats| match stats.count.fetch_add(1, Relaxed) {
            ..ALWAYS_TIMED => Some((Instant::now(), 1)),
            count => count.is_multiple_of(TIMED_ONE_IN).then(|| (Instant::now(), TIMED_ONE_IN)),
        });
        CountedCall { stats, timing }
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
        tallies.sort_by(|a, b| {
            (&a.caller, &a.module, &a.function).cmp(&(&b.caller, &b.module, &b.function))
        });
        tallies
    }
}
