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

/// One routine's entry in the schedule, for as long as this is kept.
#[derive(Default)]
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
        let routine = Arc::new(Routine { module, name: name.into(), period, ..Routine::default() });
        let mut routines = self.0.lock();
        routines.retain(|other| other.strong_count() > 0);
        routines.push(Arc::downgrade(&routine));
        routine
    }

    fn routines(&self) -> Vec<Arc<Routine>> {
        self.0.lock().iter().filter_map(Weak::upgrade).collect()
    }

    pub(crate) fn retire(&self, module: &str) {
        for routine in self.routines().iter().filter(|routine| *routine.module == *module) {
            routine.retired.cancel();
        }
    }

    /// Each with its module.
    pub(crate) fn describe(&self) -> Vec<(String, api::Routine)> {
        let describe = |routine: Arc<Routine>| {
            let runs = routine.runs.load(Relaxed);
            let overruns = routine.overruns.load(Relaxed);
            let period_ms = routine.period.as_secs_f64() * 1000.0;
            let name = routine.name.clone();
            (routine.module.to_string(), api::Routine { name, period_ms, runs, overruns })
        };
        self.routines().into_iter().map(describe).collect()
    }
}
