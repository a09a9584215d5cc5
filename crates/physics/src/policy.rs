//! Where a zone's next step runs. It is given measurements and the time, and reads no clock.

use std::{fmt, str::FromStr, time::Duration};

use protocol::cost::milliseconds;

/// A local step that is worth the bus's own work. Half of it is not, and the gap between the two
/// keeps a scene near either from going back and forth.
const LARGE_MS: f32 = 3.0;
const SMALL_MS: f32 = LARGE_MS / 2.0;

/// Round trips that a local step must outlast before the service is tried.
const ROUND_TRIPS: f32 = 3.0;

/// How many times as long as a local step the service may take, since it also frees a core.
const TOLERANCE: f32 = 1.5;

/// How long a reason to move must hold. One blast is over by then.
const RESOLVE: Duration = Duration::from_secs(2);

/// How long a scene stays with the service even if it has calmed, since a move sends all of it.
const STAY: Duration = Duration::from_secs(30);

/// How long a service that proved slower is left alone.
const AFTER_LOSING: Duration = Duration::from_secs(300);

/// The pause after a failure doubles from the first to the last.
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LAST_PAUSE: Duration = Duration::from_secs(32);

/// Steps that an average spans.
const SPAN: u32 = 8;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Home {
    /// Inside the world.
    #[default]
    Local,
    /// In a service whenever one answers.
    Edge,
    /// In a service while that pays.
    Auto,
}

impl fmt::Display for Home {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(["local", "edge", "auto"][*self as usize])
    }
}

impl FromStr for Home {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let all = [Self::Local, Self::Edge, Self::Auto];
        all.into_iter().find(|home| home.to_string() == text).ok_or("write local, edge or auto")
    }
}

/// What has been measured since the last move.
#[derive(Default)]
struct Stay {
    is_at_edge: bool,
    began: Duration,
    samples: u32,
    step_ms: f32,
    simulation_ms: f32,
    /// What a step took in the home before.
    earlier_ms: f32,
    /// How many times as long this host takes as the service, for the same scene.
    slowness: Option<f32>,
    /// Since when there has been a reason to move.
    restless_since: Option<Duration>,
}

#[derive(Default)]
pub(crate) struct Policy {
    home: Home,
    stay: Stay,
    local_until: Duration,
    pause: Duration,
}

impl Policy {
    pub(crate) fn new(home: Home) -> Self {
        Self { home, ..Self::default() }
    }

    /// Takes in a step. One that built the scene says nothing of the next, and is left out.
    pub(crate) fn record(&mut self, step: Duration, simulation: Duration) {
        let stay = &mut self.stay;
        stay.samples = (stay.samples + 1).min(SPAN);
        stay.step_ms += (milliseconds(step) - stay.step_ms) / stay.samples as f32;
        stay.simulation_ms += (milliseconds(simulation) - stay.simulation_ms) / stay.samples as f32;
        if stay.samples == SPAN && stay.slowness.is_none() {
            stay.slowness = Some((stay.earlier_ms / stay.simulation_ms.max(0.001)).min(20.0));
        }
    }

    /// `round_trip` is that of a service that has answered lately, if one has.
    pub(crate) fn wants_edge(&mut self, now: Duration, round_trip: Option<Duration>) -> bool {
        let open = round_trip.filter(|_| now >= self.local_until).map(milliseconds);
        match (self.home, self.stay.is_at_edge) {
            (Home::Local, _) => false,
            (Home::Edge, is_at_edge) => is_at_edge || open.is_some(),
            (Home::Auto, true) => !self.should_return(now),
            (Home::Auto, false) => {
                let pays = |trip_ms: f32| self.stay.step_ms >= LARGE_MS.max(ROUND_TRIPS * trip_ms);
                let has_reason = open.is_some_and(pays);
                self.is_resolved(has_reason, now)
            }
        }
    }

    /// Notes where a step has run.
    pub(crate) fn ran(&mut self, is_at_edge: bool, now: Duration) {
        if is_at_edge != self.stay.is_at_edge {
            let earlier_ms = self.stay.step_ms;
            self.stay = Stay { is_at_edge, began: now, earlier_ms, ..Stay::default() };
        }
    }

    /// The service refused a step, was too slow with it, or is gone.
    pub(crate) fn failed(&mut self, now: Duration) {
        let had_served_well = self.stay.is_at_edge && now - self.stay.began >= STAY;
        self.pause = if had_served_well {
            FIRST_PAUSE
        } else {
            (self.pause * 2).clamp(FIRST_PAUSE, LAST_PAUSE)
        };
        self.local_until = now + self.pause;
    }

    fn should_return(&mut self, now: Duration) -> bool {
        let Stay { began, step_ms, simulation_ms, earlier_ms, slowness, .. } = self.stay;
        let Some(slowness) = slowness else { return false };
        let local_ms = simulation_ms * slowness;
        let is_slower = step_ms > TOLERANCE * local_ms;
        // Losing on a scene that has shrunk is no mark against the service.
        let has_lost = is_slower && local_ms >= earlier_ms / 2.0;
        let has_calmed = (is_slower || local_ms < SMALL_MS) && now - began >= STAY;
        let returns = self.is_resolved(has_lost || has_calmed, now);
        if returns && has_lost {
            self.local_until = now + AFTER_LOSING;
        }
        returns
    }

    fn is_resolved(&mut self, has_reason: bool, now: Duration) -> bool {
        let since = has_reason.then_some(self.stay.restless_since.unwrap_or(now));
        self.stay.restless_since = since;
        since.is_some_and(|since| now - since >= RESOLVE)
    }
}
