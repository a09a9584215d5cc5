//! Each second's measurements, from the testers, the fleet and the world.

use std::time::{Duration, Instant};

use bus::Route;
use protocol::{
    TICK, api,
    calls::world::{MODULE, Vitals, WorldVitals},
};

use super::LoadTest;
use crate::{
    LoadTestError, TimelinePoint, bots::ANSWER_TIMEOUT, error::Result, results::FrameRecord,
    statistics::Distribution,
};

/// Between two worlds, a zone is nobody's for a moment.
const TAKEOVER_TIMEOUT: Duration = Duration::from_secs(3);

/// A world that stands still must not hold the test up. Its next reading has the time that it lost.
const CLOCK_TIMEOUT: Duration = Duration::from_millis(300);

fn unanswered(error: &bus::CallError) -> LoadTestError {
    LoadTestError::stream(format!("the world stopped answering: {error}"))
}

impl LoadTest {
    /// Play goes on without the orchestrator, so its silence costs only these counts.
    async fn count_frames(&mut self, is_measured: bool) {
        let Ok(fleet) = self.client.get::<api::FrameCounts>("testing/frames").await else { return };
        let totals =
            FrameRecord { frames: fleet.frames, late: fleet.late, predicted: fleet.predicted_late };
        if let Some(before) = self.frames.replace(totals).filter(|_| is_measured) {
            self.results.frames.add_growth(before, totals);
        }
    }

    /// While a test waits for a world to return, it has the last vitals again, without their ticks.
    async fn read_vitals(&mut self) -> Result<WorldVitals> {
        let call = Vitals { after: Some(self.vitals.tick) };
        let takeover = self.bus.find(MODULE, Route::Any).first().map(|_| TAKEOVER_TIMEOUT);
        let timeout = self.swarm.plan.reconnect_timeout.max(takeover);
        match self.bus.call(Route::Owner(&self.world_key), call).await {
            Ok(vitals) => {
                self.world_answered_at = Instant::now();
                Ok(vitals)
            }
            Err(_) if Some(self.world_answered_at.elapsed()) < timeout => {
                Ok(WorldVitals { tick_ms: Vec::new(), ..self.vitals.clone() })
            }
            Err(error) => Err(unanswered(&error)),
        }
    }

    async fn read_other_clocks(&mut self, is_measured: bool) {
        let measured = self.bus.find(MODULE, Route::Owner(&self.world_key));
        let worlds = self.bus.find(MODULE, Route::Any);
        for world in worlds.into_iter().filter(|world| !measured.contains(world)) {
            let call =
                self.bus.call_within(CLOCK_TIMEOUT, Route::Engine(world), Vitals { after: None });
            if let Ok(vitals) = call.await {
                self.clocks.read(&vitals, is_measured);
            }
        }
    }

    /// However long its reconnect timeout, it must not end without a world.
    pub(super) async fn await_world(&self) -> Result<()> {
        let deadline = Instant::now() + ANSWER_TIMEOUT;
        loop {
            match self.bus.call(Route::Owner(&self.world_key), Vitals { after: None }).await {
                Ok(_) => return Ok(()),
                Err(_) if Instant::now() < deadline => tokio::time::sleep(TICK).await,
                Err(error) => return Err(unanswered(&error)),
            }
        }
    }

    /// Gathers what has happened since the last call. Its timings count only if it `is_measured`.
    pub(super) async fn observe(
        &mut self,
        began: Instant,
        is_measured: bool,
    ) -> Result<TimelinePoint> {
        let stats = self.take_stats();
        let action_p99_ms = stats.action_ms.percentile(99.0);
        let fps_p50 = stats.fps.percentile(50.0);
        let [capacity_kbps, received_kbps] = stats.link.mean_kbps();
        self.results.stats.merge(&if is_measured { stats } else { stats.without_timings() });
        let bots = self.swarm.playing();
        let queued = self.viewer_group.queued();
        let placed = self.viewers.len().saturating_sub(queued);
        let viewers = placed.min(self.results.stats.counts.viewer_joins as usize);
        self.results.joined.viewers = self.results.joined.viewers.max(viewers);
        if self.scenario.viewers > 0 {
            self.count_frames(is_measured).await;
        }

        let vitals = self.read_vitals().await?;
        self.clocks.read(&vitals, is_measured);
        self.read_other_clocks(is_measured).await;
        let before = std::mem::replace(&mut self.vitals, vitals);
        let then = std::mem::replace(&mut self.observed_at, Instant::now());
        let vitals = &self.vitals;
        let seconds = then.elapsed().as_secs_f64();
        let ticks: Distribution = vitals.tick_ms.iter().copied().map(f64::from).collect();
        // Another world may have taken over, whose count has nothing to do with the last one's.
        let cpu_seconds = (vitals.process_cpu_seconds - before.process_cpu_seconds).max(0.0);
        let world = &mut self.results.world;
        world.peak_memory_bytes = world.peak_memory_bytes.max(vitals.process_memory_bytes);
        world.clock = self.clocks.slowest();
        if is_measured {
            world.tick_ms.merge(&ticks);
            world.late_ticks += vitals.late_ticks.saturating_sub(before.late_ticks);
            world.cpu_seconds += cpu_seconds;
            world.seconds += seconds;
        }
        Ok(TimelinePoint {
            at: began.elapsed().as_secs_f64(),
            bots,
            viewers,
            queued,
            errors: self.results.error_count(),
            trades: self.results.stats.trades(),
            quests: self.results.stats.counts.quests,
            action_p99_ms,
            tick_p99_ms: ticks.percentile(99.0),
            fps_p50,
            server_cores: Some(cpu_seconds / seconds),
            capacity_kbps: capacity_kbps.filter(|_| self.link.trace.is_some()),
            received_kbps,
        })
    }
}
