//! The tick's dealings with physics, which steps on other threads or in another process.
//!
//! Results enter as events, so a recording holds them and a replay needs no solver.

use physics::{Client, PhysicsSettings};
use telemetry::Telemetry;

use super::Shared;
use crate::{Event, TickInput, TickOutput};

pub(super) struct Physics(Client);

impl Physics {
    pub(super) fn new(settings: PhysicsSettings, shared: &Shared, telemetry: &Telemetry) -> Self {
        Self(Client::new(settings, &shared.bus, &shared.runtime, telemetry))
    }

    /// Results go before the tick's other events, which may close the zones that they are for.
    pub(super) fn deliver(&mut self, input: &mut TickInput) {
        let results = self.0.take().into_iter();
        input.events.splice(0..0, results.map(|(zone, result)| Event::Bodies { zone, result }));
    }

    pub(super) fn carry(&mut self, output: &mut TickOutput) {
        for (zone, changes) in output.physics.drain(..) {
            self.0.submit(zone, changes);
        }
    }
}
