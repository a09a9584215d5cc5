//! What a node knows of those who are too far to fight, and how its views show them.

use std::{sync::Arc, time::Duration};

use content::{Pack, PackFiles};
use game_server::{Event, SeatKey};
use glam::{Vec2, Vec3};
use protocol::{
    EntityId, Size, Tick,
    calls::world::ZoneSpec,
    frame::Ring,
    input::Heading,
    play::{Command, Notice},
};
use realmcast_simulation::{NetworkFaults, Simulation, ZONE};
use render_node::{ArcodeExtras, HoldPolicy, HoldState, Viewpoint, compose};
use renderer::scene::Scene;
use replica::Avatar;

/// A watcher, and on another link a runner, who start together on an empty plain.
struct Plain {
    simulation: Simulation,
    watcher: SeatKey,
    runner: SeatKey,
}

impl Plain {
    fn new(sees_far: bool) -> Self {
        let mut files = PackFiles::bundled();
        files.insert(
            "zones/plain.toml",
            "name = 'Plain'\nmetres = 512\nstart = { at = [40, 40], spread = 1 }",
        );
        let pack = Arc::new(Pack::load(&files).unwrap());
        let mut simulation =
            Simulation::new(&pack, &ZoneSpec::named("plain"), 2, Tick::default()).unwrap();
        let [watcher, runner] = [0, 1].map(|link| simulation.enter(link, false));
        simulation.run_for(Duration::from_millis(300));
        let mut plain = Self { simulation, watcher, runner };
        plain.avatar(watcher).sees_far = sees_far;
        plain
    }

    fn avatar(&mut self, (link, seat): SeatKey) -> &mut Avatar {
        self.simulation.replicas[link.0 as usize].at_seat_mut(seat).unwrap().0
    }

    fn id(&mut self, seat: SeatKey) -> EntityId {
        self.avatar(seat).attached.entity
    }

    fn run(&mut self, seat: SeatKey, direction: Vec2) {
        self.avatar(seat).heading = Heading::new(direction);
    }

    fn truly_at(&mut self, seat: SeatKey) -> Vec3 {
        let id = self.id(seat);
        self.simulation.realm.entities(ZONE).into_iter().find(|one| one.id == id).unwrap().position
    }

    /// Where the watcher's node shows the runner.
    fn shown(&mut self) -> Option<(Vec3, Ring)> {
        let id = self.id(self.runner);
        let snapshot = self.simulation.replicas[0].snapshot();
        let time = snapshot.render_time(self.simulation.now());
        let (_, zone) = snapshot.at_seat(self.watcher.1).unwrap();
        let is_shown = |entity: &replica::Entity| {
            entity.id == id && entity.gone.is_none_or(|gone| time.since(gone) < 0.0)
        };
        let found: Vec<_> = zone.all_seen().filter(|seen| is_shown(seen.entity)).collect();
        assert!(found.len() <= 1, "it is shown twice");
        found.first().map(|seen| (seen.pose_at(time).0, seen.ring))
    }

    fn scene(&mut self, policy: HoldPolicy, holds: &mut HoldState) -> Scene {
        let size = Size::new(1280, 720);
        let viewpoint = Viewpoint {
            seat: self.watcher.1,
            size,
            yaw: -1.57,
            zoom: 0.45,
            pitch: 0.0,
            target: None,
            sees_far: true,
        };
        compose(
            &self.simulation.replicas[0].snapshot(),
            &viewpoint,
            self.simulation.now(),
            policy,
            holds,
        )
        .unwrap()
        .scene
    }
}

#[test]
fn someone_is_shown_without_a_gap_or_a_jump_out_to_two_hundred_metres_and_back_whoever_walks() {
    for is_watcher_walking in [false, true] {
        let mut plain = Plain::new(true);
        let walker = if is_watcher_walking { plain.watcher } else { plain.runner };
        let (mut last, _) = plain.shown().unwrap();
        let mut rings = vec![Ring::Near];

        for (direction, until) in [(Vec2::X, 200.0), (Vec2::NEG_X, 5.0)] {
            plain.run(walker, direction);
            while (plain.truly_at(walker).x - 40.0 - until) * direction.x < 0.0 {
                plain.simulation.step();
                let (shown, ring) = plain.shown().expect("it never blinks");
                let error = shown.distance(plain.truly_at(plain.runner));
                assert!(
                    error < 3.5 && shown.distance(last) < 0.7,
                    "{ring:?}: from {last} to {shown}, {error} m off"
                );
                last = shown;
                rings.push(ring);
            }
        }

        rings.dedup();
        assert_eq!(rings, [Ring::Near, Ring::Far, Ring::Near]);
    }
}

#[test]
fn the_far_ring_outlasts_loss_and_forgets_whoever_leaves() {
    let mut plain = Plain::new(true);
    plain.run(plain.runner, Vec2::X);
    plain.simulation.run_for(Duration::from_secs(15));
    plain.run(plain.runner, Vec2::ZERO);
    plain.simulation.faults = NetworkFaults { loss: 0.05, ..NetworkFaults::default() };

    let missing = (0..300).filter(|_| {
        plain.simulation.step();
        plain.shown().is_none()
    });
    assert!(missing.count() < 10);

    plain.simulation.log_out(plain.runner);
    plain.simulation.run_for(Duration::from_secs(1));
    let (_, zone) = plain.simulation.replicas[0].at_seat(plain.watcher.1).unwrap();
    assert_eq!(zone.all_seen().count(), 1);
}

#[test]
fn a_link_gets_the_far_ring_only_while_it_asks_for_it() {
    let mut plain = Plain::new(false);
    plain.run(plain.runner, Vec2::X);
    plain.simulation.run_for(Duration::from_secs(15));
    plain.run(plain.runner, Vec2::ZERO);
    assert_eq!(plain.shown(), None);

    for sees_far in [true, false] {
        plain.avatar(plain.watcher).sees_far = sees_far;
        plain.simulation.run_for(Duration::from_millis(if sees_far { 400 } else { 3000 }));
        assert_eq!(plain.shown().is_some(), sees_far);
    }
}

#[test]
fn a_short_bitrate_holds_the_crowd_for_some_ticks_at_a_time() {
    let mut plain = Plain::new(true);
    let mut moments_in_32_ticks = |policy| {
        let holds = &mut HoldState::default();
        let mut moments = Vec::new();
        for _ in 0..32 {
            plain.simulation.step();
            moments.push(plain.scene(policy, holds).crowd.unwrap().moment);
        }
        moments.dedup();
        moments.len()
    };

    assert_eq!(moments_in_32_ticks(HoldPolicy::Smooth), 32);
    assert!((4..=9).contains(&moments_in_32_ticks(HoldPolicy::Arcode {
        deficit: 0.8,
        extras: ArcodeExtras::SHIPPED
    })));
}

#[test]
fn an_emote_is_blended_in_on_the_upper_body_of_someone_who_runs() {
    let mut plain = Plain::new(true);
    let runner = plain.runner;
    let holds = &mut HoldState::default();
    plain.run(runner, Vec2::X);
    plain.simulation.run_for(Duration::from_millis(600));
    let model = plain.avatar(runner).class().model.index();
    let pack = plain.avatar(runner).layout.pack().clone();

    for (id, name) in [(1, "WAVE"), (2, "juggle")] {
        let command = Command::Script { name: name.into(), text: String::new() };
        plain.simulation.events.push(Event::Command { seat: runner, id, command });
    }
    let mut layers = Vec::new();
    for _ in 0..70 {
        plain.simulation.step();
        let actor = plain
            .scene(HoldPolicy::Smooth, holds)
            .actors
            .into_iter()
            .find(|it| it.model == model)
            .unwrap();
        let top = actor.pose.used_layers().last().unwrap();
        layers.push((
            pack.models[model].model.clips[usize::from(top.clip)].name.as_str(),
            top.weights,
        ));
    }

    let waving: Vec<_> =
        layers.iter().filter(|(clip, _)| *clip == "wave").map(|(_, weights)| *weights).collect();
    assert!(
        waving.iter().all(|[lower, _]| *lower == 0) && waving.contains(&[0, 255]),
        "{layers:?}"
    );
    assert!(waving[0][1] < 255 && waving[waving.len() - 1][1] < 128, "{waving:?}");
    assert_eq!(layers.last(), Some(&("run", [255; 2])));
    assert!(matches!(plain.avatar(runner).notice, Some((Notice::NoSuchCommand, _))));
}
