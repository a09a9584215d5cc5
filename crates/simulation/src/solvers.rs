//! A simulation's physics: each zone's, stepped on the simulation's own thread.

use std::collections::BTreeMap;

use game_server::Event;
use physics::Stepper;
use protocol::{ZoneId, physics::PhysicsChanges};

#[derive(Default)]
pub(crate) struct PhysicsSolvers(BTreeMap<ZoneId, Stepper>);

impl PhysicsSolvers {
    pub(crate) fn step(&mut self, (zone, mut changes): (ZoneId, PhysicsChanges)) -> Option<Event> {
        if let Some(ground) = changes.open.take() {
            self.0.insert(zone, Stepper::local(ground).expect("a zone's ground is sound"));
        }
        if changes.close {
            self.0.remove(&zone);
        }
        Some(Event::Bodies { zone, result: self.0.get_mut(&zone)?.step(changes).stepped })
    }
}
