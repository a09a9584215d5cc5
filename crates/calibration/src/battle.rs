//! The fixed battles that rendering is measured and tested on.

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
    CharacterCounts, HeadlessFrame, HeadlessStream, HeadlessView, HoldPolicy, HoldState,
    PipelineError, ViewConfig, Viewpoint, compose,
};
use renderer::{Renderer, scene::Scene};
use replica::Snapshot;
use simulation::Simulation;

use crate::siege;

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
        Self::on(Arc::new(Pack::bundled()), &spec, others - monsters, views, false)
    }

    /// Veterans in their gear, who fight each other in and around the keep: so many `characters` in
    /// all, with its garrison.
    pub fn siege(characters: usize, views: usize) -> Self {
        const GARRISON: usize = 14;
        let bots = characters.saturating_sub(views + GARRISON);
        Self::on(Arc::new(siege::pack()), &ZoneSpec::named(siege::ZONE), bots, views, true)
    }

    /// Where a pack's players arrive, with fewer bots.
    pub(crate) fn at_start(pack: &Arc<Pack>, views: usize) -> Self {
        Self::on(pack.clone(), &ZoneSpec::named(pack.rules.start_zone.id()), BOTS / 2, views, false)
    }

    fn on(pack: Arc<Pack>, spec: &ZoneSpec, bots: usize, views: usize, are_veterans: bool) -> Self {
        let mut simulation =
            Simulation::new(&pack, spec, 2, Tick::default()).expect("the pack has the zone");
        simulation.enters_veterans = are_veterans;
        (0..bots).for_each(|_| _ = simulation.enter(1, true));
        let seats: Vec<_> = (0..views).map(|_| simulation.enter(0, false).1).collect();
        simulation.run_for(Duration::from_millis(600));
        for seat in &seats {
            simulation.replicas[0]
                .at_seat_mut(*seat)
                .into_iter()
                .for_each(|(avatar, _)| avatar.sees_far = true);
        }
        simulation.run_for(Duration::from_millis(900));
        let snapshot = Arc::new(simulation.replicas[0].snapshot());
        let now = simulation.now();
        Self { pack, simulation, seats, snapshot, began: now, now, snapshot_time: Duration::ZERO }
    }

    pub fn views(&self) -> usize {
        self.seats.len()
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
        self.update(number, headless);
        headless.next_frame(renderer, self.now)
    }

    /// The same for some players, whose frames are drawn together.
    pub fn frames<'a>(
        &self,
        views: impl IntoIterator<Item = (usize, &'a mut HeadlessView)>,
        renderer: &mut Renderer,
    ) -> Result<Vec<HeadlessFrame>, PipelineError> {
        let updated = views.into_iter().map(|(number, view)| {
            self.update(number, view);
            view
        });
        HeadlessView::next_frames(&mut updated.collect::<Vec<_>>(), renderer, self.now)
    }

    /// Who is in the present `frame` of the player with this `number`.
    pub fn count(&self, number: usize, frame: &HeadlessFrame) -> CharacterCounts {
        let (_, zone) = self.snapshot.at_seat(self.seats[number]).expect("every view has its seat");
        let time = self.snapshot.render_time(self.now);
        CharacterCounts::of(&frame.scene, &frame.drawn.params.characters, zone, time)
    }

    fn update(&self, number: usize, headless: &mut HeadlessView) {
        let view = &mut headless.view;
        view.handle_snapshot(self.snapshot.clone(), self.now);
        let controls = Controls { yaw: self.yaw(number), ..Controls::default() };
        view.handle_message(FromPage::Controls(controls), self.now);
        if view.target().is_none() {
            view.handle_message(FromPage::NextTarget, self.now);
        }
    }

    /// What the player with this `number` sees, for trying the renderer by itself.
    pub fn scene(&self, number: usize, size: Size, sees_far: bool) -> Scene {
        let seat = self.seats[number];
        let (avatar, zone) = self.snapshot.at_seat(seat).expect("every view has its seat");
        let target = avatar.nearest_foe(zone, 15.0).map(|foe| foe.id);
        let zoom = Controls::default().zoom;
        let viewpoint =
            Viewpoint { pitch: 0.0, seat, size, yaw: self.yaw(number), zoom, target, sees_far };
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

    /// Each camera starts out facing the middle of where players arrive.
    fn yaw(&self, number: usize) -> f32 {
        let Some((avatar, _)) = self.snapshot.at_seat(self.seats[number]) else { return 0.0 };
        let outwards = avatar.attached.walker.position.xz() - avatar.layout.start().xz();
        let ticks = (self.now - self.began).div_duration_f32(TICK);
        outwards.x.atan2(outwards.y) + if number.is_multiple_of(2) { ticks * TURN } else { 0.0 }
    }
}
