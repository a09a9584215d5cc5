//! The fixed battle that rendering is measured and tested on.

use std::{sync::Arc, time::Duration};

use content::Pack;
use glam::Vec2;
use protocol::{Seat, Tick, calls::world::ZoneSpec, input::Action, input::Heading};
use render_node::{Scene, Size, Viewpoint};

use crate::Simulation;

const BOTS: usize = 30;
const MONSTERS: u32 = 38;

/// The `battle` scenario's field for this many: 100 m² for each bot, viewer and monster.
const METRES: f32 = 87.0;

/// Radians a tick by which a moving camera turns. Its player walks a ring.
const TURN: f32 = 0.018;

/// Bots and monsters fighting on a field, the same each time, seen by some players who fight too.
/// Every other player walks and turns, and the rest stand.
pub struct Battle {
    pub pack: Arc<Pack>,
    simulation: Simulation,
    seats: Vec<Seat>,
    ticks: u32,
}

impl Battle {
    pub fn new(views: usize) -> Self {
        let (pack, spec) = (
            Arc::new(Pack::bundled()),
            ZoneSpec {
                name: "field".into(),
                metres: Some(METRES),
                monsters: Some(MONSTERS),
                seed: 1,
            },
        );
        Self::on(pack, &spec, BOTS, views)
    }

    /// Where a pack's players arrive, with fewer bots.
    pub(super) fn at_start(pack: &Arc<Pack>, views: usize) -> Self {
        Self::on(pack.clone(), &ZoneSpec::named(pack.rules.start_zone.id()), BOTS / 2, views)
    }

    fn on(pack: Arc<Pack>, spec: &ZoneSpec, bots: usize, views: usize) -> Self {
        let mut simulation =
            Simulation::new(&pack, spec, 2, Tick::default()).expect("the pack has the zone");
        (0..bots).for_each(|_| _ = simulation.enter(1, true));
        let seats = (0..views).map(|_| simulation.enter(0, false).1).collect();
        simulation.run_for(Duration::from_millis(1500));
        Self { pack, simulation, seats, ticks: 0 }
    }

    /// Goes on by one tick, which stands for one frame.
    pub fn step(&mut self) {
        self.ticks += 1;
        for view in 0..self.seats.len() {
            let (yaw, now) = (self.yaw(view), self.simulation.now());
            let replica = &mut self.simulation.replicas[0];
            let moment = replica.moment(now);
            let Some((avatar, mirror)) = replica.view_mut(self.seats[view]) else { continue };
            if view % 2 == 0 {
                avatar.heading = Heading::new(Vec2::from_angle(-yaw).rotate(Vec2::NEG_Y));
            }
            avatar.action =
                (0..4).rev().filter(|slot| avatar.is_ready(*slot, moment)).find_map(|slot| {
                    let foe = avatar.nearest_foe(mirror, avatar.skill(slot)?.reach())?;
                    Some(Action { slot, aim: None, target: Some(foe.id), seen: moment.tick })
                });
        }
        self.simulation.step();
    }

    pub fn scene(&self, view: usize, size: Size) -> Scene {
        let (replica, seat) = (&self.simulation.replicas[0], self.seats[view]);
        let target = replica
            .view(seat)
            .and_then(|(avatar, mirror)| Some(avatar.nearest_foe(mirror, 15.0)?.id));
        let viewpoint = Viewpoint {
            seat,
            size,
            yaw: self.yaw(view),
            zoom: protocol::channel::Controls::default().zoom,
            target,
        };
        Scene::compose(replica, &viewpoint, self.simulation.now()).expect("every view has its seat")
    }

    /// Each camera starts out facing the middle of the field.
    fn yaw(&self, view: usize) -> f32 {
        let start = self.simulation.replicas[0]
            .view(self.seats[view])
            .map_or(Vec2::ZERO, |(avatar, _)| avatar.attached.position);
        let outwards = start - METRES / 2.0;
        outwards.x.atan2(outwards.y)
            + if view.is_multiple_of(2) { self.ticks as f32 * TURN } else { 0.0 }
    }
}
