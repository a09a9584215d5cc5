//! Work that modules do at a rate.
//!
//! Each routine has a task or a thread of its own, and one that overruns skips its next turns. It
//! therefore never holds up another, nor catches up in a burst.

use std::{
    sync::{
        Arc, Weak,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use protocol::api;
use tokio_util::sync::CancellationToken;

/// One routine's place in the schedule, for as long as this is kept.
pub struct Routine {
    module: Arc<str>,
    name: String,
    period: Duration,
    runs: AtomicU64,
    overruns: AtomicU64,
    pub(crate) retired: CancellationToken,
}

impl Routine {
    pub fn period(&self) -> Duration {
        self.period
    }

    /// Counts a run that was due at `due`, and has just ended.
    pub fn record(&self, due: Instant) {
        self.runs.fetch_add(1, Relaxed);
        self.overruns.fetch_add((due.elapsed() > self.period).into(), Relaxed);
    }
}

#[derive(Default)]
pub(crate) struct Schedule(Mutex<Vec<Weak<Routine>>>);

impl Schedule {
    pub(crate) fn add(&self, module: Arc<str>, name: &str, period: Duration) -> Arc<Routine> {
        let routine = Arc::new(Routine {
            module,
            name: name.to_owned(),
            period,
            runs: AtomicU64::new(0),
            overruns: AtomicU64::new(0),
            retired: CancellationToken::new(),
        });
        let mut routines = self.0.lock();
        routines.retain(|other| other.strong_count() > 0);
        routines.push(Arc::downgrade(&routine));
        routine
    }

    fn routines(&self) -> Vec<Arc<Routine>> {
        self.0.lock().iter().filter_map(Weak::upgrade).collect()
    }

    pub(crate) fn retire(&self, module: &str) {
        self.routines()
            .iter()
            .filter(|routine| *routine.module == *module)
            .for_each(|routine| routine.retired.cancel());
    }

    /// Each with its module.
    pub(crate) fn describe(&self) -> Vec<(String, api::Routine)> {
        let describe = |routine: Arc<Routine>| {
            let runs = routine.runs.load(Relaxed);
            let overruns = routine.overruns.load(Relaxed);
            let period_ms = routine.period.as_secs_f64() * 1000.0;
            (
                routine.module.to_string(),
                api::Routine { name: routine.name.clone(), period_ms, runs, overruns },
            )
        };
        self.routines().into_iter().map(describe).collect()
    }
}
