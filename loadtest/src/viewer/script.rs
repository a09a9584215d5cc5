//! What a viewer does: it walks about with its skills held, and now and then stops to time a turn.

use protocol::channel::{Controls, FromPage};

/// Messages, each about a tenth of a second, of walking and then of standing before a turn.
const WALK: u32 = 16;
const STAND: u32 = 5;

/// Messages after the turn, while its picture is awaited.
const WAIT: u32 = 5;

/// Enough to change most of the picture at once.
const TURN_RADIANS: f32 = 0.7;

pub(super) struct InputScript {
    pub(super) random: fastrand::Rng,
    step: u32,
    controls: Controls,
}

impl InputScript {
    pub(super) fn new(seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let controls =
            Controls { walk: [0.0, 1.0], skills: vec![0, 1, 2, 3], ..Controls::default() };
        Self { step: random.u32(..WALK), random, controls }
    }

    /// The next message, and whether it is the turn to be timed.
    pub(super) fn next(&mut self) -> (FromPage, bool) {
        self.step = (self.step + 1) % (WALK + STAND + WAIT);
        let is_probe = self.step == WALK + STAND;
        match self.step {
            0 => self.controls.walk = [self.random.f32() - 0.5, 1.0],
            WALK => self.controls.walk = [0.0; 2],
            // Always turning one way makes the walk a ring, which keeps the viewer in the fight.
            _ if is_probe => {
                self.controls.yaw = (self.controls.yaw + TURN_RADIANS) % std::f32::consts::TAU
            }
            _ => {}
        }
        (FromPage::Controls(self.controls.clone()), is_probe)
    }
}
