//! How bodies behave.

use protocol::{EntityId, physics::Pusher};

use super::*;

/// Steps until `count` bodies have fallen asleep.
fn settle(stepper: &mut Stepper, first: PhysicsChanges, count: usize, seen: &mut SeenPoses) {
    let mut changes = first;
    let mut asleep = 0;
    for _ in 0..2000 {
        let stepped = stepper.step(std::mem::take(&mut changes)).stepped;
        seen.note(&stepped);
        asleep += stepped.slept.len();
        if asleep >= count {
            return;
        }
    }
    panic!("only {asleep} of {count} bodies came to rest");
}

fn yard_with_a_crate(test_bus: &TestBus) -> (Stepper, SeenPoses) {
    let mut stepper = test_bus.stepper(settings(PhysicsMode::Local));
    let mut seen = SeenPoses::default();
    settle(&mut stepper, adding(vec![crate_at(1, Vec3::new(18.0, 3.0, 16.0))]), 1, &mut seen);
    (stepper, seen)
}

#[test]
fn a_crate_falls_sleeps_and_then_costs_nothing() {
    let (mut stepper, seen) = yard_with_a_crate(&TestBus::new());

    let later: Vec<_> = (0..100).map(|_| stepper.step(PhysicsChanges::default())).collect();

    assert!(seen.position(1).distance(Vec3::new(18.0, 0.5, 16.0)) < 0.1);
    assert!(later.iter().all(|outcome| outcome.stepped.is_empty()));
    assert!(later.iter().filter(|outcome| outcome.cost.is_some()).count() <= 4);
}

#[test]
fn a_blast_throws_a_sleeper_outwards_and_the_wall_keeps_it_in() {
    let (mut stepper, mut seen) = yard_with_a_crate(&TestBus::new());
    let centre = Vec3::new(16.0, 0.0, 16.0);

    settle(&mut stepper, pushing(Push::Blast { centre, radius: 8.0, impulse: 1e8 }), 1, &mut seen);

    assert!((22.0..YARD_METRES).contains(&seen.position(1).x), "{}", seen.position(1));
}

#[test]
fn a_walking_character_shoves_a_sleeper() {
    let (mut stepper, mut seen) = yard_with_a_crate(&TestBus::new());

    for tick in 0..30 {
        let feet = Vec3::new(16.0 + 0.1 * tick as f32, 0.0, 16.0);
        let pushers = vec![Pusher { id: EntityId::first_in(0), feet, radius: 0.4, height: 1.8 }];
        seen.note(&stepper.step(PhysicsChanges { pushers, ..PhysicsChanges::default() }).stepped);
    }

    assert!(seen.position(1).x > 19.0, "{}", seen.position(1));
}

#[test]
fn a_body_can_be_steered_by_its_velocity() {
    let (mut stepper, mut seen) = yard_with_a_crate(&TestBus::new());
    let steer = Push::Velocity { body: BodyId(1), velocity: Vec3::Z * 4.0 };

    (0..50).for_each(|_| seen.note(&stepper.step(pushing(steer)).stepped));

    assert!((21.0..22.5).contains(&seen.position(1).z), "{}", seen.position(1));
}

#[test]
fn bodies_rest_on_the_heightfield_even_if_they_start_under_it() {
    // A terrace 4 m high along the eastern edge.
    let ground = terrain(30.0, [0.0, 0.0, 4.0, 4.0].repeat(4));
    let test_bus = TestBus::new();
    let mut seen = SeenPoses::default();
    let mut stepper = test_bus.stepper_on(ground, settings(PhysicsMode::Local));
    let bodies = vec![
        crate_at(1, Vec3::new(25.0, 6.0, 4.0)),
        crate_at(2, Vec3::new(4.0, 6.0, 25.0)),
        crate_at(3, Vec3::new(25.0, -9.0, 14.0)),
    ];

    settle(&mut stepper, adding(bodies), 3, &mut seen);

    assert_eq!([1, 2, 3].map(|id| (seen.position(id).y * 2.0).round() / 2.0), [4.5, 0.5, 4.5]);
}
