//! The fixed battle that rendering is measured and tested on.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use content::Pack;
use glam::{Vec2, Vec3Swizzles};
use protocol::{
    Seat, Size, TICK, Tick,
    calls::world::ZoneSpec,
    channel::{Controls, FromPage},
    cost::FRAME_INTERVAL,
    input::Heading,
    video::Quality,
};
use render_node::{
    HeadlessFrame, HeadlessStream, HeadlessView, HoldPolicy, HoldState, PipelineError, ViewConfig,
    Viewpoint, compose,
};
use renderer::{Renderer, scene::Scene};
use replica::Snapshot;
use simulation::Simulation;

const BOTS: usize = 30;
const MONSTERS: usize = 38;

/// The ground for each bot, viewer and monster, as in the `battle` scenario.
const SQUARE_METRES_EACH: usize = 100;

/// Radians a tick by which a moving camera turns. Its player walks a ring.
const TURN: f32 = 0.018;

/// Bots and monsters fighting on a field, the same each time, seen by some players who fight too.
/// Every other player walks and turns, and the rest stand.
pub struct Battle {
    pub pack: Arc<Pack>,
    simulation: Simulation,
    seats: Vec<Seat>,
    snapshot: Arc<Snapshot>,
    began: Instant,
    /// The time of the present frame.
    pub(crate) now: Instant,
    /// The processor time that the present frame's snapshots took, for all views together.
    pub snapshot_time: Duration,
}

impl Battle {
    pub fn new(views: usize) -> Self {
        Self::among(BOTS + MONSTERS + views, views)
    }

    /// With bots and monsters, in their usual proportion, up to so many `characters` in all.
    pub fn among(characters: usize, views: usize) -> Self {
        let others = characters.saturating_sub(views);
        let monsters = others * MONSTERS / (BOTS + MONSTERS);
        let spec = ZoneSpec {
            name: "field".into(),
            metres: Some((((others + views) * SQUARE_METRES_EACH) as f32).sqrt().round()),
            monsters: Some(monsters as u32),
            seed: 1,
        };
        Self::on(Arc::new(Pack::bundled()), &spec, others - monsters, views)
    }

    /// Where a pack's players arrive, with fewer bots.
    pub(crate) fn at_start(pack: &Arc<Pack>, views: usize) -> Self {
        Self::on(pack.clone(), &ZoneSpec::named(pack.rules.start_zone.id()), BOTS / 2, views)
    }

    fn on(pack: Arc<Pack>, spec: &ZoneSpec, bots: usize, views: usize) -> Self {
        let mut simulation =
            Simulation::new(&pack, spec, 2, Tick::default()).expect("the pack has the zone");
        (0..bots).for_each(|_| _ = simulation.enter(1, true));
        let seats = (0..views).map(|_| simulation.enter(0, false).1).collect();
        simulation.run_for(Duration::from_millis(1500));
        let snapshot = Arc::new(simulation.replicas[0].snapshot());
        let now = simulation.now();
        Self { pack, simulation, seats, snapshot, began: now, now, snapshot_time: Duration::ZERO }
    }

    /// Goes on to the next frame.
    pub fn step(&mut self) {
        self.now += FRAME_INTERVAL;
        self.snapshot_time = Duration::ZERO;
        while self.simulation.is_step_due(self.now) {
            (0..self.seats.len()).for_each(|number| self.steer(number));
            self.simulation.step();
            let mut stopwatch = telemetry::Stopwatch::start();
            self.snapshot = Arc::new(self.simulation.replicas[0].snapshot());
            self.snapshot_time += stopwatch.lap();
        }
    }

    /// The view of the player with this `number`, whose frames are then asked of [`Battle::frame`].
    pub fn view(
        &self,
        number: usize,
        quality: Quality,
        size: Size,
        stream: HeadlessStream,
    ) -> HeadlessView {
        let config = ViewConfig::headless(self.seats[number], quality, size, self.now);
        HeadlessView::new(config, self.snapshot.clone(), stream, self.now)
    }

    /// The present frame of the player with this `number`.
    pub fn frame(
        &self,
        number: usize,
        headless: &mut HeadlessView,
        renderer: &mut Renderer,
    ) -> Result<HeadlessFrame, PipelineError> {
        let view = &mut headless.view;
        view.handle_snapshot(self.snapshot.clone(), self.now);
        let controls = Controls { yaw: self.yaw(number), ..Controls::default() };
        view.handle_message(FromPage::Controls(controls), self.now);
        if view.target().is_none() {
            view.handle_message(FromPage::NextTarget, self.now);
        }
        headless.next_frame(renderer, self.now)
    }

    /// What the player with this `number` sees, for trying the renderer by itself.
    pub fn scene(&self, number: usize, size: Size) -> Scene {
        let seat = self.seats[number];
        let (avatar, zone) = self.snapshot.at_seat(seat).expect("every view has its seat");
        let target = avatar.nearest_foe(zone, 15.0).map(|foe| foe.id);
        let zoom = Controls::default().zoom;
        let viewpoint = Viewpoint { pitch: 0.0, seat, size, yaw: self.yaw(number), zoom, target };
        let holds = &mut HoldState::default();
        let seen = compose(&self.snapshot, &viewpoint, self.now, HoldPolicy::Smooth, holds);
        seen.expect("every view has its seat").scene
    }

    /// The players follow a script, so that the battle is the same whoever looks at it.
    fn steer(&mut self, number: usize) {
        let yaw = self.yaw(number);
        let now = self.simulation.now();
        let replica = &mut self.simulation.replicas[0];
        let time = replica.tick_time(now);
        let Some((avatar, zone)) = replica.at_seat_mut(self.seats[number]) else { return };
        if number.is_multiple_of(2) {
            avatar.heading = Heading::new(Vec2::from_angle(-yaw).rotate(Vec2::NEG_Y));
        }
        avatar.action = bot_ai::attack_nearest(avatar, zone, time);
    }

    /// Each camera starts out facing the middle of the zone.
    fn yaw(&self, number: usize) -> f32 {
        let Some((avatar, _)) = self.snapshot.at_seat(self.seats[number]) else { return 0.0 };
        let outwards = avatar.attached.walker.position.xz() - avatar.layout.space.metres() / 2.0;
        let ticks = (self.now - self.began).div_duration_f32(TICK);
        outwards.x.atan2(outwards.y) + if number.is_multiple_of(2) { ticks * TURN } else { 0.0 }
    }
}
