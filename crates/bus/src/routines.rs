//! Running a module's work at a rate.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use tokio::time::MissedTickBehavior;

use crate::{engine::Bus, scheduler::Routine};

impl Bus {
    /// Runs `job` now and once in each `period`, until this handle's module is retired. Work that
    /// keeps the processor for long belongs on a thread, with a [`Bus::routine`].
    pub fn every<F: Future<Output = ()> + Send>(
        &self,
        name: &str,
        period: Duration,
        mut job: impl FnMut() -> F + Send + 'static,
    ) {
        let routine = self.routine(name, period);
        self.spawn(async move {
            let mut turns = tokio::time::interval(period);
            turns.set_missed_tick_behavior(MissedTickBehavior::Skip);
            let runs = async {
                loop {
                    turns.tick().await;
                    let started = Instant::now();
                    job().await;
                    routine.record(started);
                    if started.elapsed() > period {
                        turns.reset();
                    }
                }
            };
            routine.retired.run_until_cancelled(runs).await;
        });
    }

    /// Puts a routine on the schedule that its module runs on a thread of its own.
    pub fn routine(&self, name: &str, period: Duration) -> Arc<Routine> {
        self.engine.schedule.add(self.module.clone(), name, period)
    }
}
