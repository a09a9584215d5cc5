//! The two backends, and going from one to the other.

use protocol::{
    EntityId,
    calls::physics::{PhysicsLoad, Ping, Step},
    physics::Pusher,
};

use super::*;
use crate::StepOutcome;

fn is_at_edge(outcome: &StepOutcome) -> bool {
    outcome.cost.is_some_and(|cost| cost.is_at_edge)
}

/// A heap that is walked through, blown up, thinned and added to.
fn scenario(tick: u32) -> PhysicsChanges {
    let changes = match tick {
        0 => adding(heap(100)),
        40 => blast(),
        60 => PhysicsChanges { remove: (0..20).map(BodyId).collect(), ..PhysicsChanges::default() },
        70 => adding(vec![Body { is_swept: true, ..crate_at(50, Vec3::new(16.0, 9.0, 16.0)) }]),
        80 => pushing(Push::Impulse { body: BodyId(50), impulse: Vec3::X * 4000.0 }),
        _ => PhysicsChanges::default(),
    };
    let feet = Vec3::new(12.0 + 0.1 * tick as f32, 0.0, 16.0);
    let walker = Pusher { id: EntityId::first_in(3), feet, radius: 0.4, height: 1.8 };
    PhysicsChanges { pushers: Vec::from_iter((tick < 90).then_some(walker)), ..changes }
}

/// A service that answers pings, and never finishes a step.
fn hang(bus: &Bus) {
    bus.serve(|_, _: Ping| async { PhysicsLoad { bodies: 0 } });
    bus.serve(|_, _: Step| std::future::pending());
}

#[test]
fn both_backends_give_the_same_trajectories_in_lockstep() {
    let test_bus = TestBus::new();
    let _service = test_bus.service();
    let mut local = test_bus.stepper(settings(PhysicsMode::Local));
    let mut edges = Compression::ALL.map(|compression| {
        test_bus.stepper(PhysicsSettings { compression, ..settings(PhysicsMode::Edge) })
    });

    let mut moves = 0;

    for tick in 0..120 {
        let here = local.step(scenario(tick));
        moves += here.stepped.moved.len();

        assert!(!is_at_edge(&here));
        for edge in &mut edges {
            let there = edge.step(scenario(tick));
            assert!(is_at_edge(&there), "{:?}", there.fallback);
            assert_eq!(there.stepped, here.stepped, "at tick {tick}");
        }
    }
    assert!(moves > 3000, "{moves}");
}

#[test]
fn when_the_service_is_killed_every_body_flies_on_and_goes_back_when_it_returns() {
    let test_bus = TestBus::new();
    let (engine, _service) = test_bus.service();
    let mut stepper = test_bus.stepper(settings(PhysicsMode::Edge));
    let mut unbroken = test_bus.stepper(settings(PhysicsMode::Local));
    let flier = |id: u32| Body {
        velocity: Vec3::new(5.0, 8.0, 0.0),
        spin: Vec3::Z * 3.0,
        ..crate_at(id, Vec3::new(4.0, 2.0 + 2.0 * (id / 10) as f32, 4.0 + 2.0 * (id % 10) as f32))
    };
    let mut seen = SeenPoses::default();
    let mut expected = SeenPoses::default();

    for tick in 0..20 {
        if tick == 10 {
            engine.stop();
        }
        let changes = if tick == 0 {
            adding((0..40).map(flier).collect())
        } else {
            PhysicsChanges::default()
        };
        expected.note(&unbroken.step(changes.clone()).stepped);
        let outcome = stepper.step(changes);
        seen.note(&outcome.stepped);

        assert_eq!((is_at_edge(&outcome), outcome.fallback.is_some()), (tick < 10, tick == 10));
        assert_eq!(outcome.stepped.moved.len(), 40, "at tick {tick}");
    }
    for (id, pose) in &expected.0 {
        assert!(seen.0[id].position().distance(pose.position()) < 0.25);
        assert!(seen.0[id].rotation().angle_between(pose.rotation()) < 0.15);
    }

    let _returned = test_bus.service();
    until("the zone to go back", || is_at_edge(&stepper.step(PhysicsChanges::default())));
    let centre = Vec3::splat(16.0);
    let thrown = stepper.step(pushing(Push::Blast { centre, radius: 99.0, impulse: 1e4 }));
    assert!(is_at_edge(&thrown));
    assert_eq!(thrown.stepped.moved.len(), 40);
}

#[test]
fn a_step_that_the_service_sits_on_is_made_locally_with_its_pushes() {
    let test_bus = TestBus::new();
    let (engine, _service) = test_bus.service();
    let timeout = Duration::from_secs(2);
    let mut stepper = test_bus.stepper(PhysicsSettings { timeout, ..settings(PhysicsMode::Edge) });
    stepper.step(adding(vec![crate_at(1, Vec3::splat(16.0))]));
    until("the zone to be served", || is_at_edge(&stepper.step(PhysicsChanges::default())));
    hang(&engine);

    let outcome =
        stepper.step(pushing(Push::Velocity { body: BodyId(1), velocity: Vec3::X * 10.0 }));

    assert!(outcome.fallback.is_some_and(|reason| reason.contains("no answer")));
    assert!(outcome.stepped.moved[0].1.position().x > 16.2);
}

#[test]
fn a_retired_module_hands_its_zones_back() {
    let test_bus = TestBus::new();
    let (_engine, service) = test_bus.service();
    let mut stepper = test_bus.stepper(settings(PhysicsMode::Edge));
    assert!(is_at_edge(&stepper.step(adding(heap(5)))));

    drop(service);
    let outcome = stepper.step(blast());

    assert!(outcome.fallback.is_some());
    assert_eq!(outcome.stepped.moved.len(), 5);
}

#[test]
fn a_tumbling_crate_costs_at_most_twelve_bytes_a_step_and_an_unchanged_world_sends_next_to_nothing()
{
    let test_bus = TestBus::new();
    let _service = test_bus.service();
    let plain = PhysicsSettings { compression: Compression::None, ..settings(PhysicsMode::Edge) };
    let mut stepper = test_bus.stepper(plain);
    let tumbler = |body: Body| Body { shape: Shape::Cuboid { half: Vec3::splat(0.3) }, ..body };
    stepper.step(adding(heap(200).into_iter().map(tumbler).collect()));
    stepper.step(blast());

    for _ in 0..20 {
        let StepOutcome { stepped, cost, .. } = stepper.step(PhysicsChanges::default());

        assert!(stepped.moved.len() > 100);
        assert!((1..=12 * stepped.moved.len()).contains(&cost.unwrap().received_compressed_bytes));
        assert!(cost.unwrap().sent_bytes < 16);
    }
}

#[test]
fn a_ball_rolls_down_stairs_and_on_downhill_alike_in_both_backends() {
    let test_bus = TestBus::new();
    let _service = test_bus.service();
    // Eight steps lead east from a height of 6 m, onto ground that falls from 4 m.
    let mut ground = terrain(YARD_METRES, vec![4.0, 0.0, 4.0, 0.0]);
    for step in 0..8_u8 {
        let corner = |x: f32, z: f32| {
            Vec3::new(2.0 + (f32::from(step) + x) * 0.5, 6.0 - f32::from(step) * 0.25, z)
        };
        ground.triangles.push([corner(0.0, 12.0), corner(0.0, 20.0), corner(1.0, 12.0)]);
        ground.triangles.push([corner(1.0, 12.0), corner(0.0, 20.0), corner(1.0, 20.0)]);
    }
    let ball =
        Body { shape: Shape::Ball { radius: 0.4 }, ..crate_at(1, Vec3::new(2.6, 6.5, 16.0)) };

    let [local, edge] = [PhysicsMode::Local, PhysicsMode::Edge].map(|mode| {
        let mut stepper = test_bus.stepper_on(ground.clone(), settings(mode));
        let mut changes = adding(vec![ball]);
        let step = |_| {
            let outcome = stepper.step(std::mem::take(&mut changes));
            assert_eq!(is_at_edge(&outcome), mode == PhysicsMode::Edge);
            outcome.stepped.moved
        };
        Vec::from_iter((0..250).flat_map(step).map(|(_, pose)| pose.position()))
    });

    assert_eq!(local, edge);
    assert!(local.iter().filter(|position| position.x < 5.9).all(|position| position.y > 4.5));
    assert!(local.last().unwrap().x > 12.0, "{:?}", local.last());
}
