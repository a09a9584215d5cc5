//! Rigid bodies on their way to replicas. The tests play the part of physics.

use std::{sync::Arc, time::Duration};

use content::{Pack, PackFiles};
use game_server::{Event, Fanout, Publication, SeatKey};
use glam::{Quat, Vec3};
use protocol::{
    Cell, LinkId, RegionId, TICK, Tick,
    calls::world::ZoneSpec,
    frame::{Datagram, RegionChanges, RegionPose},
    physics::{BodyId, Pose, StepResult},
};
use realmcast_simulation::{NetworkFaults, Simulation, ZONE};

/// 400 boulders around the corner of four regions, all within sight of the start.
const YARD: &str = "name = 'Yard'
metres = 64
start = { at = [32, 10], spread = 1 }
stacks = [{ body = 'boulder', at = [32, 32], count = [10, 4, 10], returns = '5m' }]";

fn yard() -> Simulation {
    let mut files = PackFiles::bundled();
    files.insert("zones/yard.toml", YARD);
    let pack = Arc::new(Pack::load(&files).unwrap());
    Simulation::new(&pack, &ZoneSpec::named("yard"), 2, Tick(u32::MAX - 50)).unwrap()
}

fn moving(moved: Vec<(BodyId, Pose)>) -> Event {
    Event::Bodies { zone: ZONE, result: StepResult { moved, slept: Vec::new() } }
}

fn assert_sees_the_truth(simulation: &mut Simulation, (link, seat): SeatKey) {
    let truth = simulation.realm.bodies(ZONE).into_iter().map(|(id, pose)| {
        let (cell, local_pose) = RegionPose::of(pose);
        (id, (local_pose.within(cell), pose.rotation()))
    });
    let replica = simulation.replicas[link.0 as usize].snapshot();
    let time = replica.render_time(simulation.now());
    let (_, zone) = replica.at_seat(seat).unwrap();
    let mut seen: Vec<_> =
        zone.bodies().filter_map(|body| Some((body.id, body.pose_at(time)?))).collect();
    seen.sort_by_key(|(id, _)| *id);
    assert_eq!(seen, truth.collect::<Vec<_>>());
}

#[test]
fn once_they_rest_a_replica_on_a_bad_network_and_a_latecomer_see_every_body_as_it_is() {
    let mut simulation = yard();
    let mut random = fastrand::Rng::with_seed(1);
    simulation.faults = NetworkFaults { loss: 0.1, delay: 0.2 };
    let watcher = simulation.enter(0, false);

    for _ in 0..100 {
        let bodies = simulation.realm.bodies(ZONE);
        let tumbled = bodies.into_iter().filter_map(|(id, pose)| {
            let step = Vec3::new(random.f32() - 0.5, 0.0, random.f32() - 0.5);
            // A few fall out of the world, which removes them.
            let fall = if random.u16(..500) == 0 { Vec3::Y * -500.0 } else { Vec3::ZERO };
            let turn = Quat::from_scaled_axis(step) * pose.rotation();
            random.bool().then(|| (id, Pose::of(pose.position() + step + fall, turn)))
        });
        simulation.events.push(moving(tumbled.collect()));
        simulation.step();
    }
    let latecomer = simulation.enter(1, false);
    simulation.run_for(Duration::from_secs(10));

    assert!((300..400).contains(&simulation.realm.bodies(ZONE).len()));
    assert_sees_the_truth(&mut simulation, watcher);
    assert_sees_the_truth(&mut simulation, latecomer);
}

#[test]
fn after_the_snapshot_only_a_body_that_moves_is_sent() {
    let mut simulation = yard();
    let mut fanout = Fanout::default();
    let link = LinkId(0);
    simulation.step();
    let (id, pose) = simulation.realm.bodies(ZONE)[0];
    fanout.subscribe(link, RegionId { zone: ZONE, cell: Cell { x: 0, z: 0 } });
    let mut records_after = |events: Vec<Event>| {
        let mut publication = Publication::default();
        let mut changes = RegionChanges::default();
        simulation.realm.step(&game_server::TickInput { events, inputs: Vec::new() });
        simulation.realm.publish(fanout.take_watches(), TICK, &mut publication);
        let mut records = 0;
        for payload in fanout.pack(link, &publication) {
            let mut datagram = Datagram::open(payload).unwrap();
            while datagram.next_item(&mut changes).unwrap().is_some() {
                records += changes.bodies.len();
            }
        }
        records
    };

    assert_eq!(records_after(Vec::new()), 100);
    assert_eq!((0..20).map(|_| records_after(Vec::new())).sum::<usize>(), 0);
    let nudged = Pose::upright(pose.position() + Vec3::Y);
    assert_eq!(records_after(vec![moving(vec![(id, nudged)])]), 1);
}

#[test]
fn a_boulder_that_is_left_on_the_stairs_of_a_level_rolls_down_them() {
    let zone = "stacks = [{ body = 'boulder', at = [37.6, 3.25, 24], returns = '5m' }]";
    let mut simulation = crate::levels::in_house(zone).with_physics();
    simulation.enter(0, false);
    simulation.step();
    let (id, pose) = simulation.realm.bodies(ZONE)[0];
    assert!(pose.position().y > 3.0);

    simulation.run_for(Duration::from_secs(8));

    let (_, pose) = simulation.realm.bodies(ZONE).into_iter().find(|(one, _)| *one == id).unwrap();
    assert!(
        pose.position().x > 43.5 && (0.0..1.0).contains(&pose.position().y),
        "{}",
        pose.position()
    );
}
