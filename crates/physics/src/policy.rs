//! Where a zone's next step runs. It is given measurements and the time, and reads no clock.

use std::time::Duration;

use protocol::cost::milliseconds;

/// A local step this long is worth the bus's overhead, and one half as long is not. The gap is
/// hysteresis, which keeps a scene from flapping.
const LARGE_MS: f32 = 3.0;
const SMALL_MS: f32 = LARGE_MS / 2.0;

/// Round trips that a local step must outlast before the service is tried.
const ROUND_TRIPS: f32 = 3.0;

/// How many times as long as a local step the service may take, since it also frees a core.
const TOLERANCE: f32 = 1.5;

/// How long a reason to move must hold. One blast is over by then.
const DEBOUNCE: Duration = Duration::from_secs(2);

/// How long a scene stays with the service even if it has shrunk, since a move sends all of it.
const MIN_EDGE_TIME: Duration = Duration::from_secs(30);

/// How long a service that proved slower is left alone.
const SLOW_SERVICE_COOLDOWN: Duration = Duration::from_secs(300);

/// The backoff after a failure doubles between these.
const MIN_BACKOFF: Duration = Duration::from_secs(1);
const MAX_BACKOFF: Duration = Duration::from_secs(32);

/// The window of the moving averages.
const AVERAGED_STEPS: u32 = 8;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase", parse_err_ty = String, parse_err_fn = unknown_mode)]
pub enum PhysicsMode {
    /// Inside the world.
    #[default]
    Local,
    /// In a service whenever one answers.
    Edge,
    /// In a service while that pays.
    Auto,
}

fn unknown_mode(_: &str) -> String {
    "write local, edge or auto".to_owned()
}

/// What has been measured since the last move.
#[derive(Default)]
struct BackendStats {
    is_at_edge: bool,
    began: Duration,
    samples: u32,
    step_ms: f32,
    simulation_ms: f32,
    /// What a step took on the previous backend.
    earlier_ms: f32,
    /// How many times as long this host takes as the service, for the same scene.
    host_slowdown: Option<f32>,
    /// Since when there has been a reason to move.
    should_move_since: Option<Duration>,
}

#[derive(Default)]
pub(crate) struct OffloadPolicy {
    mode: PhysicsMode,
    stats: BackendStats,
    local_until: Duration,
    backoff: Duration,
}

impl OffloadPolicy {
    pub(crate) fn new(mode: PhysicsMode) -> Self {
        Self { mode, ..Self::default() }
    }

    /// Records a step. One that built the scene says nothing of the next, and is left out.
    pub(crate) fn record(&mut self, step: Duration, simulation: Duration) {
        let stats = &mut self.stats;
        stats.samples = (stats.samples + 1).min(AVERAGED_STEPS);
        stats.step_ms += (milliseconds(step) - stats.step_ms) / stats.samples as f32;
        stats.simulation_ms +=
            (milliseconds(simulation) - stats.simulation_ms) / stats.samples as f32;
        if stats.samples == AVERAGED_STEPS && stats.host_slowdown.is_none() {
            stats.host_slowdown =
                Some((stats.earlier_ms / stats.simulation_ms.max(0.001)).min(20.0));
        }
    }

    /// `round_trip` is that of a service that has answered lately, if one has.
    pub(crate) fn wants_edge(&mut self, now: Duration, round_trip: Option<Duration>) -> bool {
        let available = round_trip.filter(|_| now >= self.local_until).map(milliseconds);
        match (self.mode, self.stats.is_at_edge) {
            (PhysicsMode::Local, _) => false,
            (PhysicsMode::Edge, is_at_edge) => is_at_edge || available.is_some(),
            (PhysicsMode::Auto, true) => !self.should_return(now),
            (PhysicsMode::Auto, false) => {
                let pays = |trip_ms: f32| self.stats.step_ms >= LARGE_MS.max(ROUND_TRIPS * trip_ms);
                let has_reason = available.is_some_and(pays);
                self.debounce(has_reason, now)
            }
        }
    }

    /// Notes where a step has run.
    pub(crate) fn note_backend(&mut self, is_at_edge: bool, now: Duration) {
        if is_at_edge != self.stats.is_at_edge {
            let earlier_ms = self.stats.step_ms;
            self.stats = BackendStats { is_at_edge, began: now, earlier_ms, ..Default::default() };
        }
    }

    /// The service refused a step, was too slow with it, or is gone.
    pub(crate) fn failed(&mut self, now: Duration) {
        let had_served_well = self.stats.is_at_edge && now - self.stats.began >= MIN_EDGE_TIME;
        let doubled = (self.backoff * 2).clamp(MIN_BACKOFF, MAX_BACKOFF);
        self.backoff = if had_served_well { MIN_BACKOFF } else { doubled };
        self.local_until = now + self.backoff;
    }

    fn should_return(&mut self, now: Duration) -> bool {
        let BackendStats { began, step_ms, simulation_ms, earlier_ms, host_slowdown, .. } =
            self.stats;
        let Some(host_slowdown) = host_slowdown else { return false };
        let local_ms = simulation_ms * host_slowdown;
        let is_slower = step_ms > TOLERANCE * local_ms;
        // Being slower on a scene that has shrunk earns the service no cooldown.
        let has_lost = is_slower && local_ms >= earlier_ms / 2.0;
        let has_shrunk = (is_slower || local_ms < SMALL_MS) && now - began >= MIN_EDGE_TIME;
        let returns = self.debounce(has_lost || has_shrunk, now);
        if returns && has_lost {
            self.local_until = now + SLOW_SERVICE_COOLDOWN;
        }
        returns
    }

    fn debounce(&mut self, has_reason: bool, now: Duration) -> bool {
        let since = has_reason.then_some(self.stats.should_move_since.unwrap_or(now));
        self.stats.should_move_since = since;
        since.is_some_and(|since| now - since >= DEBOUNCE)
    }
}
